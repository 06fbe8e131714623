"""Stands in for the ``cudf`` module, with only the parts that ssvgpu uses, on top of pandas."""

from types import SimpleNamespace

import numpy as np

from tests.emulation.arrays import wrap


class _Frame:
    def __init__(self, host):
        self._host, self.shape, self.ndim, self.size = host, host.shape, host.ndim, host.size

    def __len__(self):
        return len(self._host)

    def __array__(self, dtype=None, copy=None):
        raise TypeError("Implicit conversion to a host NumPy array is not allowed.")

    def to_cupy(self, dtype=None):
        assert not self._host.isna().to_numpy().any()
        return wrap(np.asfortranarray(self._host.to_numpy(dtype)))


class DataFrame(_Frame):
    columns = property(lambda self: self._host.columns)
    dtypes = property(lambda self: self._host.dtypes)

    def items(self):
        return ((name, Series(column)) for name, column in self._host.items())


class Series(_Frame):
    has_nulls = property(lambda self: self._host.hasnans)

    @property
    def dtype(self):
        if not isinstance(self._host.iloc[0], list):
            return self._host.dtype
        return SimpleNamespace(name="list", kind="O", element_type=self.list.leaves.dtype)

    @property
    def list(self):
        leaves = Series(self._host.explode().infer_objects())
        return SimpleNamespace(len=lambda: Series(self._host.map(len)), leaves=leaves)

    def to_numpy(self):
        assert self._host.dtype.kind in "bi", "coordinates were brought to the host"
        return self._host.to_numpy()

    def isna(self):
        return Series(self._host.isna())

    def astype(self, dtype):
        return Series(self._host.astype(dtype))

    def __abs__(self):
        return Series(abs(self._host))

    def max(self):
        return self._host.max()


def from_pandas(host):
    return (DataFrame if host.ndim == 2 else Series)(host)
