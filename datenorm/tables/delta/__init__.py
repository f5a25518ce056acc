"""Delta Lake tables. `deltalake` reads and writes the log, and the data files go through `tables.parquet`.

It may import `parquet` and the top-level modules of `tables`.
"""
