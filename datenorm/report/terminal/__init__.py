"""Summaries, the plan and explanations as text. It may import the top-level modules of `report`, but not `html`."""
