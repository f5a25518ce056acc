"""datenorm.toml, corrections and path patterns. It may touch `storage`."""
