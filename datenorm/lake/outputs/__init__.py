"""Write an output and its sidecars, and open them again.

Within `lake`, it may import `datasets`, `discovery`, `settings` and `storage`.
"""
