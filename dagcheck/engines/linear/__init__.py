"""Partial correlation, from shared cross-products where the rows allow it."""
