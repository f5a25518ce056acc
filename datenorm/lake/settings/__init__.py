"""datenorm.toml, corrections, path patterns, and opening an input file. Within `lake`, it may import `storage`."""
