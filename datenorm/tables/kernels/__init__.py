"""Loops over bytes: find the fields of delimited text and JSON, and join slices. They hold no policy.

It may touch `jit`, and nothing else in `tables`.
"""
