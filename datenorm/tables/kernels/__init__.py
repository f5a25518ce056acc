"""Loops over bytes: find the fields of delimited text, and join slices. They hold no policy."""
