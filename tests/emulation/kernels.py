"""CuPy's ``RawModule``, compiling for the CPU with ``cuda.h``."""

import ctypes
import os
import shlex
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from tests.emulation.arrays import state

HEADER = Path(__file__).with_name("cuda.h")
FAULTS = [None, "divergent shuffle", "divergent barrier", "shared overrun", "wrong arguments"]
ENTRY = """
extern "C" int run(unsigned blocks, unsigned threads, int shared_bytes, bool backwards,
                   const char* arguments, const int* sizes) {
  return emulator::launch(%s, blocks, threads, shared_bytes, backwards, arguments, sizes);
}
"""

settings = SimpleNamespace(backwards=False)


@cache
def _compile(code, name):
    # Fortified longjmp forbids changing stacks, and hidden symbols keep the libraries apart.
    flags = "-std=c++17 -O1 -shared -fPIC -U_FORTIFY_SOURCE -D_XOPEN_SOURCE=700 -fvisibility=hidden"
    source = f"{code}\n#pragma GCC visibility push(default){ENTRY % name}"
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "kernel.so")
        compiler = shlex.split(os.environ.get("CXX", "c++"))
        command = [*compiler, *flags.split(), "-include", HEADER, "-o", library, "-xc++", "-"]
        subprocess.run(command, input=source, text=True, check=True)
        return ctypes.CDLL(str(library)).run


class RawKernel:
    shared_size_bytes = 0

    def __init__(self, run):
        self._run = run

    def __call__(self, grid, block, args, *, shared_mem=0):
        (blocks,), (threads,) = grid, block
        assert blocks > 0
        assert threads in range(32, 1025, 32)
        assert all(isinstance(arg, np.generic | np.ndarray) and arg.size == 1 for arg in args)
        state.launches += 1
        sizes = (ctypes.c_int * (len(args) + 1))(*(arg.nbytes for arg in args))
        packed = b"".join(arg.tobytes() for arg in args)
        status = self._run(blocks, threads, shared_mem, settings.backwards, packed, sizes)
        if status:
            raise RuntimeError(FAULTS[status])


class RawModule:
    def __init__(self, *, code, options=(), name_expressions=()):
        self._code, self._names = code, name_expressions

    def get_function(self, name):
        assert name in self._names
        return RawKernel(_compile(self._code, name))
