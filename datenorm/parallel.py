"""Work on chunks with every core. NumPy and Arrow release the interpreter lock, so threads are enough."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np

# Past a few threads the interpreter lock is the limit, and each one holds a chunk in memory.
THREADS = min(os.process_cpu_count() or 1, 4)
_AHEAD = max(THREADS, 3)  # items. With few threads, a spare one keeps them busy while the caller takes a result


def in_threads[Item, Done](function: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[Done]:
    """Like `map`, in order, looking only a few items ahead so that a stream stays a stream."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(function, first)
        return
    # Once glibc has freed a block this large, it reuses smaller ones rather than ask the kernel for each anew.
    np.empty(31 << 20, np.uint8)
    with ThreadPoolExecutor(THREADS) as pool:
        running = deque(pool.submit(function, item) for item in first)
        first.clear()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > _AHEAD:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
