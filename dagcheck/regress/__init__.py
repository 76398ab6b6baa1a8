"""Regressions. Nothing here gives a p-value."""
