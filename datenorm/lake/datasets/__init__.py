"""What files share, and the ledger that remembers them. It may touch `discovery` and the rooms below it."""
