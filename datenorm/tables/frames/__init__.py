"""Tables in memory. It may touch `protocol` and `arrow`."""
