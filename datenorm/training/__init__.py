"""Generate, encode, fit and evaluate, as plain functions. A recipe is a package that supplies its own part of each."""
