"""One pass over the blocks, in which an engine proposes candidates for several sets of queries."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ssvgpu.backends import Array, Candidates, Rows
from ssvgpu.backends.selection import absorb
from ssvgpu.neighbors.engines import BuiltinEngine, Engine
from ssvgpu.neighbors.frame import Frame
from ssvgpu.storage import Piece, Store


class Ask(NamedTuple):
    """Queries in a frame, and the number of candidates that each wants from a larger pool."""

    located: Array
    width: int
    pool: Array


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
        for span, part in store.split(pool):
            is_whole = part.stop - part.start == span.stop - span.start
            share = Share(i, part.start, None if is_whole else pool[part] - span.start)
            found.setdefault(span.start, Piece(span, [])).extra.append(share)
    return [found[start] for start in sorted(found)]


def propose(store: Store, engine: Engine, frame: Frame, asks: Sequence[Ask]) -> list[Candidates]:
    """Each ask's best candidates, by their positions in its pool."""
    pools = {id(ask.pool): ask.pool for ask in asks}
    numbered = [(list(pools).index(id(ask.pool)), ask.located, ask.width) for ask in asks]
    visit = partial(_visit, engine, frame, numbered)
    return store.fold(visit, shares(store, list(pools.values())), partial(_merge, frame))


def _visit(
    engine: Engine,
    frame: Frame,
    asks: list[tuple[int, Array, int]],
    rows: Rows,
    own: list[Share],
    best: list[Candidates] | None,
) -> list[Candidates]:
    xp = frame.backend.xp
    best = best or [Candidates.none_yet(xp, located, width) for _, located, width in asks]
    for share in own:
        block = frame.locate(rows, share.picks)
        for (pool, located, width), lists in zip(asks, best, strict=True):
            if pool == share.pool:
                able = (
                    engine if engine.accepts(frame.dtype, width) else BuiltinEngine(frame.backend)
                )
                able.nearest(block, share.first, located, lists)
    return best


def _merge(frame: Frame, first: list[Candidates], second: list[Candidates]) -> list[Candidates]:
    merged = [Candidates(squared.copy(), positions.copy()) for squared, positions in first]
    for best, more in zip(merged, second, strict=True):
        absorb(frame.backend.xp, best, *more)
    return merged
