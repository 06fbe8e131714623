"""The intrinsic dimension of a point cloud, on a GPU or without one."""

import lazy_loader

# The public names are in __init__.pyi. Each is imported on first use, for a quick --help.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.4.0"
