"""Apply: turn cells into values, as the judge's plan says. It may import all the rest of `reading`."""
