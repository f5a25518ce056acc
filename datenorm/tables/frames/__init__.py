"""Dataframes and streams of batches, as tables. It may import `protocol` and `arrow`."""
