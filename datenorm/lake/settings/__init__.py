"""datenorm.toml, corrections, path patterns, and opening a file under them. It may touch `storage`."""
