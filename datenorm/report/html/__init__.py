"""report.html and pictures. It may touch the loose modules of `report`, but not `terminal`."""
