"""Loops over bytes: find the fields of delimited text and JSON, and join slices. They make no decisions.

It may import `jit`, and nothing else in `tables`.
"""
