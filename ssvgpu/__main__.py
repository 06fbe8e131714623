"""``python -m ssvgpu`` is the ``ssvgpu`` command."""

from ssvgpu.cli import main

if __name__ == "__main__":
    main()
