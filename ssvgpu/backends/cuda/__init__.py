"""The GPU back end. Only `source` can be imported without CuPy."""
