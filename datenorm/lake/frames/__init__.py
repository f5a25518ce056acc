"""Tables in memory: fit rules on them, and clean them by the same steps as a file.

It may import every other package of `lake` except `run`.
"""
