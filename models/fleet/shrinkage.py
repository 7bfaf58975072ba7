"""Tells an inventory that was probably cut off from one whose hosts come and go."""

_FEWEST_LOST = 5


def has_shrunk(rows_before: int, rows_after: int) -> bool:
    """Only the size counts: hosts that are all replaced by as many others are turnover."""
    return rows_after * 2 < rows_before and rows_before - rows_after >= _FEWEST_LOST
