"""A graph as a picture: where its parts go, and the shapes that a template turns into SVG."""
