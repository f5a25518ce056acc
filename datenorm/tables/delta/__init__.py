"""Delta Lake tables. `deltalake` reads and writes the log, and the data files go through the Parquet room.

It may touch `parquet` and the loose modules of `tables`.
"""
