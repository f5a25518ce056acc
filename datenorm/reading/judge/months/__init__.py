"""Decide what stands in a month's place: which month a name is, a week or a quarter, or a day with no year.

It may import `years`.
"""
