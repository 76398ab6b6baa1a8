"""Edits made in the text that the user wrote, which keeps its layout, comments and any code around it."""
