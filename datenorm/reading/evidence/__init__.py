"""Profile: counts that add up over chunks, and what a header says. It may import `shapes`, and decides nothing."""
