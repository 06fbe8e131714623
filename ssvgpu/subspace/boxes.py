"""CLIQUE's description of a cluster as a few boxes (Agrawal et al. 1998)."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

import numpy as np

from ssvgpu.backends import Array

Cell = tuple[int, ...]


def cover(cells: Array) -> Array:
    """Boxes whose union is a set of cells, as a start and a stop along each axis.

    Each grows from a cell that is not yet covered, as far as it can along one axis after another.
    Then those that the others make redundant are dropped, smallest first.
    """
    dense, covers, boxes = set(map(tuple, cells.tolist())), Counter[Cell](), []
    for cell in sorted(dense):
        if not covers[cell]:
            boxes.append(box := _grow(cell, dense))
            covers.update(product(*box))
    for box in sorted(boxes, key=lambda box: np.prod(list(map(len, box)))):
        if all(covers[cell] > 1 for cell in product(*box)):
            covers.subtract(product(*box))
            boxes.remove(box)
    return np.array([[(side.start, side.stop) for side in box] for box in boxes])


def _grow(cell: Cell, dense: set[Cell]) -> list[range]:
    box = [range(i, i + 1) for i in cell]

    def face(axis: int, i: int) -> Iterator[Cell]:
        return product(*box[:axis], [i], *box[axis + 1 :])

    for axis, start in enumerate(cell):
        stop = start + 1
        while dense.issuperset(face(axis, start - 1)):
            start -= 1
        while dense.issuperset(face(axis, stop)):
            stop += 1
        box[axis] = range(start, stop)
    return box
