"""Decide what a written year is: its calendar, and its century. It imports neither `orders` nor `months`."""
