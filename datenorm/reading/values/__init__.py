"""Apply: turn cells into values, as the judge's plan says. It may touch every other room of `reading`."""
