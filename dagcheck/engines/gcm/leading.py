"""A shape's evidence, reduced to a few pairs of columns that can be examined row by row."""

import numpy as np

from dagcheck.engines.gcm.screen import Candidate, Screen

# A table of covariances is probed along its leading directions: enough for this share, up to this many.
LEADING_SHARE = 0.8
MAX_DIRECTIONS = 4


class Leading:
    """The combinations of each side's columns along which a shape's two sides rise together most."""

    def __init__(self, screen: Screen, candidate: Candidate, most: int = MAX_DIRECTIONS) -> None:
        scores, modifier = screen.leading_scores(candidate)
        left, strengths, right = np.linalg.svd(scores, full_matrices=False)
        shares = np.cumsum(strengths**2)
        count = min(int(np.searchsorted(shares, LEADING_SHARE * shares[-1])) + 1, most)
        x_targets, x = screen.residuals.along(candidate.x, left[:, :count].T)
        y_targets, y = screen.residuals.along(candidate.y, right[:count])
        self.targets = np.array([x_targets[0], y_targets[0]], dtype=float)
        self.fitted = (self.targets.sum(axis=0) - x[0] - y[0]) / np.sqrt(screen.layout.weights)
        # Dividing by the mean leverage gives what each row's residual would be, had it been left out.
        parts = (candidate.x, candidate.y)
        leverages = [screen.residuals.degrees_of_freedom(part) / screen.layout.n for part in parts]
        self.prediction_errors = np.array([x[0], y[0]]) / (1 - np.array(leverages))[:, None]
        root = np.sqrt(screen.row_weights)
        self.x, self.y = x * root, y * root * modifier
        self.total = float(np.vecdot(self.x, self.y).sum())
