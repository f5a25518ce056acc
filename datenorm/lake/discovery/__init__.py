"""Profile a table and find its date columns. It may touch `settings`."""
