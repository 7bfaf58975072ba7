"""Asks several questions at once, so that the silent hosts' time-outs do not add up."""

from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from typing import TypeVar

Asked = TypeVar("Asked")
Answer = TypeVar("Answer")

_AT_ONCE = 16


def side_by_side(ask: Callable[[Asked], Answer], questions: Sequence[Asked]) -> list[Answer]:
    # Unlike an executor's, these threads are daemons, so Ctrl-C does not wait for a slow service.
    with ThreadPool(_AT_ONCE) as pool:
        return pool.map(ask, questions, chunksize=1)
