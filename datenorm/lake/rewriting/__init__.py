"""The second pass over a table: write its output, cells.parquet and attention.parquet, and count what became of it.

Within `lake`, it may import `datasets`, `discovery`, `settings` and `storage`.
"""
