"""What the files of a dataset share, and the ledger that remembers them.

Within `lake`, it may import `discovery`, `settings` and `storage`.
"""
