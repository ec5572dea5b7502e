"""Work on many rows in cache-sized blocks, on all cores."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import copy_context
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from engine.arrays import Floats
from engine.progress import checkpoint

T = TypeVar("T")

BLOCK_CELLS = 2**19  # with smaller blocks, the threads spend their time handing the GIL to and fro
# A thread sums a run of blocks by itself. Runs do not depend on the cores, so neither do the sums.
BLOCKS_PER_RUN = 2

_pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8), thread_name_prefix="blocks")
_controller = cache(ThreadpoolController)
_limit_lock = threading.Lock()
_limit = ExitStack()
_limit_holders = 0


def block_rows(width: int) -> int:
    """How many rows make a block, for work that keeps `width` numbers a row."""
    rows = BLOCK_CELLS // max(width, 1)
    # Hundreds of columns are copied one by one, and the calls would cost more than short copies do.
    return min(max(rows, min(4 * rows, 4096), 1024), 65536)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS's own threads would fight ours. The limit is global, so it lasts until the last user leaves."""
    global _limit_holders
    with _limit_lock:
        if not _limit_holders:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _limit_holders += 1
    try:
        yield
    finally:
        with _limit_lock:
            _limit_holders -= 1
            if not _limit_holders:
                _limit.close()


def sparing_blas(n_rows: int, above: int = 20_000) -> AbstractContextManager[None]:
    """For a whole job of many passes: after each call, BLAS's threads spin on the cores that ours need."""
    return single_threaded_blas() if n_rows > above else nullcontext()


def _map_runs(work: Callable[[Iterator[slice]], T], n_rows: int, width: int) -> Iterator[T]:
    size = block_rows(width)
    starts = range(0, max(n_rows, 1), size * BLOCKS_PER_RUN)

    def blocks(first: int) -> Iterator[slice]:
        for start in range(first, max(min(first + size * BLOCKS_PER_RUN, n_rows), 1), size):
            checkpoint()
            yield slice(start, min(start + size, n_rows))

    if len(starts) == 1 or threading.current_thread().name.startswith("blocks"):
        yield from (work(blocks(first)) for first in starts)
        return
    # The context carries the cancel token and NumPy's error state into the pool.
    context = copy_context()
    with single_threaded_blas():
        yield from _pool.map(lambda first: context.copy().run(work, blocks(first)), starts)


def map_blocks(work: Callable[[slice], T], n_rows: int, width: int = 1) -> list[T]:
    """The result of `work` for each block of rows, in row order."""
    runs = _map_runs(lambda blocks: [work(rows) for rows in blocks], n_rows, width)
    return [result for run in runs for result in run]


def sum_blocks(work: Callable[[slice], Floats], n_rows: int, width: int = 1) -> Floats:
    """The sum of the new arrays that `work` returns, without keeping them all."""

    def add_up(parts: Iterator[Floats]) -> Floats:
        total = next(parts)
        for part in parts:
            total += part
        return total

    return add_up(_map_runs(lambda blocks: add_up(map(work, blocks)), n_rows, width))


def fill_blocks(work: Callable[[slice], Floats], n_rows: int, width: int = 1) -> Floats:
    """One number a row, computed a block at a time."""
    result = np.empty(n_rows)
    map_blocks(lambda rows: result.__setitem__(rows, work(rows)), n_rows, width)
    return result
