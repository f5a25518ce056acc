"""Tables in memory: fit rules on them, and clean them by the same steps as a file.

It may touch `outputs` and the rooms below it, but not `run`.
"""
