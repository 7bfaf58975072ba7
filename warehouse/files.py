"""The files of a home's warehouse, and how one is replaced or kept aside."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from warehouse.published import PUBLISHED_NAME

_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Files:
    home: Path

    @property
    def published(self) -> Path:
        return self.home / PUBLISHED_NAME

    @property
    def store(self) -> Path:
        return self.home / "store" / PUBLISHED_NAME

    @property
    def lock(self) -> Path:
        return self.store.with_name("lock")

    @property
    def _publications(self) -> Path:
        return self.store.with_name("publications")

    @property
    def _checksum(self) -> Path:
        return self.store.with_name("checksum")

    def own_publications(self) -> list[str] | None:
        """The ids that the published copy may have if it came from this store. None if none were ever recorded."""
        return self._publications.read_text().splitlines() if self._publications.exists() else None

    def set_own_publications(self, *ids: str) -> None:
        with replacing(self._publications) as draft:
            draft.write_text("".join(f"{each}\n" for each in ids))

    def seal_store(self) -> None:
        self._checksum.write_bytes(_checksum_of(self.store))

    def is_store_as_sealed(self) -> bool:
        is_closed = self._checksum.exists() and not wal_of(self.store).exists()
        return is_closed and self._checksum.read_bytes() == _checksum_of(self.store)

    def keep_aside(self, path: Path, why: str) -> Path:
        """Moves a database, and its log, to a name that nothing else has."""
        kept = next(each for n in count(1) if not (each := self.store.with_name(f"{why}-{n}.duckdb")).exists())
        path.replace(kept)
        if wal_of(path).exists():
            wal_of(path).replace(wal_of(kept))
        return kept


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a draft to fill, which then takes the target's place in one step."""
    draft = target.with_suffix(".new")
    try:
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        wal_of(target).unlink(missing_ok=True)  # it belongs to the file that is being replaced
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def wal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")


def _checksum_of(path: Path) -> bytes:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return str(checksum).encode()
