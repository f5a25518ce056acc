"""From a cell's shape to its readings: the model's proposals, the checks, and layouts.

It may import `kernels` and the model. It lists what a cell could mean, and chooses nothing.
"""
