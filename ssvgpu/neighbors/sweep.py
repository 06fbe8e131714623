"""One pass over the blocks, in which an engine proposes candidates for several sets of queries."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ssvgpu.backends import Array, Backend, Block, Candidates, Rows
from ssvgpu.neighbors.cells import Cells
from ssvgpu.neighbors.engines import Engine
from ssvgpu.neighbors.frame import Frame
from ssvgpu.storage import Piece, Store


class Ask(NamedTuple):
    """Queries in a frame, and the number of candidates that each wants."""

    located: Block
    width: int
    frame: Frame
    cells: Cells | None = None
    """If given, each query is in its cell's frame, and ``frame`` is one of those."""


class Share(NamedTuple):
    """The rows of a pool that lie in one block."""

    pool: int
    first: int
    """The position in the pool of the first of them."""
    picks: Array | None
    """Their positions in the block, or None if they are all of it."""


def shares(store: Store, pools: Sequence[Array]) -> list[Piece]:
    """The blocks that hold rows of any of the pools, each with its list of `Share`."""
    found: dict[int, Piece] = {}
    for i, pool in enumerate(pools):
        is_all = len(pool) == len(store)  # which the host can tell without asking the device
        for span, part in (
            zip(store.spans, store.spans, strict=True) if is_all else store.split(pool)
        ):
            is_whole = part.stop - part.start == span.stop - span.start
            share = Share(i, part.start, None if is_whole else pool[part] - span.start)
            found.setdefault(span.start, Piece(span, [])).extra.append(share)
    return [found[start] for start in sorted(found)]


def propose(
    store: Store, engine: Engine, asks: Sequence[Ask], pools: Sequence[Array]
) -> list[Candidates]:
    """Each ask's best candidates, by their positions in its pool."""
    distinct = {id(pool): pool for pool in pools}
    numbers = [list(distinct).index(id(pool)) for pool in pools]
    visit = partial(_visit, engine, list(zip(numbers, asks, strict=True)))
    pieces = shares(store, list(distinct.values()))
    return store.fold(visit, pieces, partial(_merge, store.backend))


def _visit(
    engine: Engine,
    asks: list[tuple[int, Ask]],
    rows: Rows,
    own: list[Share],
    best: list[Candidates] | None,
) -> list[Candidates]:
    backend = engine.backend
    best = best or [Candidates.none_yet(backend.xp, a.located.data, a.width) for _, a in asks]
    for share in own:
        block = None  # the asks without cells have one frame, so they share it and its norms
        for (pool, ask), lists in zip(asks, best, strict=True):
            if pool != share.pool:
                continue
            if ask.cells:
                ask.cells.nearest(rows, share.picks, share.first, ask.located, lists)
                continue
            block = block or ask.frame.block(rows, share.picks)
            able = engine if engine.accepts(ask.frame.dtype, ask.width) else backend
            able.nearest(block, share.first, ask.located, lists)
    return best


def _merge(backend: Backend, first: list[Candidates], second: list[Candidates]) -> list[Candidates]:
    merged = [Candidates(squared.copy(), positions.copy()) for squared, positions in first]
    for best, more in zip(merged, second, strict=True):
        backend.merge(best, more)
    return merged
