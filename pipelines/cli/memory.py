"""Makes the most of a limit on the address space, such as `ulimit -v` sets."""

import resource

_M_ARENA_MAX = -8


def share_one_heap_if_capped() -> None:
    """glibc reserves 64 MB for each of DuckDB's threads. Unused, that still counts against such a limit."""
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        import ctypes

        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(_M_ARENA_MAX, 1)
