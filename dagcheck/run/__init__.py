"""Running tests on workers, remembering their results, and judging them as a family."""
