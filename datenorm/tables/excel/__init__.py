"""Workbooks, through calamine. Each sheet is a table of its own, and is written as Parquet or CSV.

It may import `csv` and the top-level modules of `tables`.
"""
