"""The search for the edits that explain the violations."""
