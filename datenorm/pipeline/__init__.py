"""Prefect flows, and the local servers that run them. It may import every package but `cli`.

Nothing is imported here: Prefect is an extra, and it reads its settings on import, so they must be made first.
"""
