"""Loops over bytes: mask digits, hash shapes, write ISO text. They hold no policy, and touch no other room."""
