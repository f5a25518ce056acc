"""Profile: counts that add up over chunks, and what a header says. It may touch `shapes`, and decides nothing."""
