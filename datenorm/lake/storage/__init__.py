"""Paths on any filesystem, and locks. It imports no other package of `lake`."""
