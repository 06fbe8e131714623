"""Reading the ``.cu`` files: their text, their kernel's signature and their constants."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

OPTIONS = ("--std=c++17",)

# The C++ type that stands for each dtype in a kernel's parameters, and inside ``Rows<T>``.
C_TYPES = {
    "bool": "unsigned char",
    "int8": "signed char",
    "uint8": "unsigned char",
    "int16": "short",
    "uint16": "unsigned short",
    "int32": "int",
    "uint32": "unsigned int",
    "int64": "long long",
    "uint64": "unsigned long long",
    "float16": "Float16",
    "float32": "float",
    "float64": "double",
}
ROW_TYPES = C_TYPES | {"bfloat16": "Bfloat16", "float32": "Float32"}


@cache
def text(file: str) -> str:
    """A file with its headers written in, since CuPy's disk cache does not watch includes."""
    code = (files("ssvgpu") / "kernels" / file).read_text(encoding="utf-8")
    return re.sub(r'#include "(.+)"', lambda include: text(include[1]), code)


@cache
def _constants(kernel: str) -> dict[str, int]:
    found = re.findall(r"constexpr int (\w+) = (\d+);", text(f"{kernel}.cu"))
    return {name: int(value) for name, value in found}


@dataclass(frozen=True)
class Kernel:
    """The kernel in ``kernels/<name>.cu``, with values for its template parameters."""

    name: str
    template: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}<{', '.join(self.template)}>" if self.template else self.name

    @property
    def code(self) -> str:
        """The source to compile."""
        return text(f"{self.name}.cu")

    def constant(self, name: str) -> int:
        """The value of an integer constant that the source defines by a literal."""
        return _constants(self.name)[name]

    def parameters(self) -> list[tuple[str, str]]:
        """Each parameter's C++ type, without qualifiers, and name."""
        pattern = rf"(?:template <([^>]*)>\s*)?__global__ void {self.name}\(([^)]*)\)"
        [(template, declarations)] = re.findall(pattern, self.code)
        for name, value in zip(re.findall(r"\w+ (\w+)", template), self.template, strict=True):
            declarations = re.sub(rf"\b{name}\b", value, declarations)
        bare = re.sub(r"\b(const|__restrict__)\s+", "", declarations)
        return re.findall(r"\s*([^,]+?)\s+(\w+)(?:,|$)", bare)
