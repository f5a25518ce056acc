"""JSON Lines: each line is a row, and each path of keys is a column.

It may import `csv`, `kernels` and the top-level modules of `tables`.
"""
