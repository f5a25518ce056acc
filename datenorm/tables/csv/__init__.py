"""Delimited text. It may touch `kernels` and the loose modules of `tables`."""
