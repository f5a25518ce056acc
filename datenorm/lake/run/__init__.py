"""Sequence a run: list, profile, decide, write and publish. It may touch every other room of `lake`."""
