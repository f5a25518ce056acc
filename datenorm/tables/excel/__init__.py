"""Workbooks, through calamine. Each sheet is a table of its own, and is written as Parquet or CSV.

It may touch `csv` and the loose modules of `tables`.
"""
