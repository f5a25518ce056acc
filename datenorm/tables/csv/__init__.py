"""Delimited text. It may touch `protocol`, `formats` and `buffers`."""
