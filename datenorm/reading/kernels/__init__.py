"""Loops over bytes: find shapes, copy digits, count, write ISO text. They hold no policy."""
