"""Allowing for rows that are not independent, whether the user declared it or the table shows it."""
