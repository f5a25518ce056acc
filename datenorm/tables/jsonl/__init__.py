"""JSON Lines: each line is a row, and each path of keys is a column."""
