"""The output folder and its records: where things go, the reports and the index, and how to open them again.

Within `lake`, it may import `rewriting`, `datasets`, `discovery`, `settings` and `storage`.
"""
