"""Decide the order of a family of layouts: `proof` removes rivals, `witnesses` score the rest, `weighing` sums up."""
