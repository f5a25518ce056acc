"""Summaries, the plan and explanations as text. It may touch the loose modules of `report`, but not `html`."""
