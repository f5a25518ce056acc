"""report.html and pictures. It may import the top-level modules of `report`, but not `terminal`."""
