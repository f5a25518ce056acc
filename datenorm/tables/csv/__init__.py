"""Delimited text. It may import `kernels` and the top-level modules of `tables`."""
