"""The default engine: a generalised covariance measure that screens, then confirms."""
