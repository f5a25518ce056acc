"""Profile a table and find its date columns. Within `lake`, it may import `settings`."""
