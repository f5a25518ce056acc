"""Sequence a run: list, profile, decide, write and publish. It may import every other package of `lake`."""
