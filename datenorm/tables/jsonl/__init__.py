"""JSON Lines: each line is a row, and each path of keys is a column.

It may touch `csv`, `kernels` and the loose modules of `tables`.
"""
