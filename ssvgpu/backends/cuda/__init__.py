"""The GPU back end. Only `source` and `installation` can be imported without CuPy."""
