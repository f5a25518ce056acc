"""Decide: all policy, from orders and centuries to which columns are dates. It may import `evidence` and `shapes`."""
