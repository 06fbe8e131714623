"""``python -m ssvgpu`` is the ``ssvgpu`` command."""

from ssvgpu.cli import app

if __name__ == "__main__":
    app(prog_name="ssvgpu")
