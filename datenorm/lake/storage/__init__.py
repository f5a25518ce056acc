"""Paths on any filesystem, and locks. It touches no other room."""
