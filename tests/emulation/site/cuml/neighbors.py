import numpy as np

from tests.emulation.arrays import unwrap, wrap


class NearestNeighbors:
    """cuML's brute-force search: float32 throughout, with unsquared distances."""

    def __init__(self, *, n_neighbors, algorithm, output_type):
        assert (algorithm, output_type) == ("brute", "cupy")
        self.k = n_neighbors

    def fit(self, X):
        self.X = unwrap(X)
        assert len(self.X) >= self.k
        return self

    def kneighbors(self, X):
        X = unwrap(X)
        squared = (X**2).sum(1)[:, None] + (self.X**2).sum(1) - 2 * X @ self.X.T
        found = np.argsort(squared, axis=1)[:, : self.k]
        return wrap((np.sqrt(np.take_along_axis(squared, found, 1).clip(0)), found))
