"""Stands in for cuML, which gives CuPy an allocator of its own as it is imported."""

import cupy

cupy.cuda.set_allocator(lambda n_bytes: None)
