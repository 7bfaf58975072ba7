"""Before a write, settles which of the store and the published copy holds the truth. Neither is ever deleted."""

import shutil
from pathlib import Path

from models.errors import InputError
from warehouse.files import Files, replacing
from warehouse.published import DamagedError, attached, publication_of, read_only, read_whole

START_AFRESH = "Copy a backup over the home's warehouse.duckdb, or move the home away to start afresh."


def reconcile(files: Files) -> str | None:
    """Call under the lock. Returns what the user has to be told, if anything."""
    damage = _damage_of_store(files)
    if not files.published.exists():
        if damage:
            raise InputError(f"{damage}\nThere is no published copy to mend it from. {START_AFRESH}")
        if files.own_publications() != []:
            files.set_own_publications()
        return None
    try:
        return _settle(files, damage)
    except DamagedError as error:
        if damage or not files.store.exists():
            raise InputError(f"{error}\nThere is no whole store to publish it from. {START_AFRESH}") from None
        kept = files.keep_aside(files.published, "damaged")
        return f"{files.published} was damaged, and is published again from the store. The damaged file is {kept}."


def _damage_of_store(files: Files) -> DamagedError | None:
    """DuckDB notices damage only in a block that it reads, so a store that has changed since its closing is read."""
    if files.store.exists() and not files.is_store_as_sealed():
        try:
            with attached(files.store) as database:
                read_whole(database)
        except DamagedError as error:
            return error
    return None


def _settle(files: Files, damage: DamagedError | None) -> str | None:
    own = files.own_publications()
    with read_only(files.published) as database:  # refuses the file of a newer release before anything is changed
        publication = publication_of(database)
        if not damage and files.store.exists() and publication in (own or ()):
            return None
        contents = read_whole(database)
    if not files.store.exists():  # a backup in an empty home
        _take_published(files, publication)
        return None
    if damage:
        kept = _take_published(files, publication, keep_as="damaged")
        return (
            f"The store was damaged, and is mended from {files.published}. Anything that was not yet published "
            f"is lost: repeat an import that failed. The damaged file is {kept}."
        )
    if own is not None:
        kept = _take_published(files, publication, keep_as="replaced")
        return (
            f"{files.published} was replaced by a backup, and pinlag goes on from that. Later imports and alerts are "
            f"not in it. To undo this, copy {kept} over it."
        )
    return _settle_unrecorded(files, publication, contents)


def _settle_unrecorded(files: Files, publication: str, contents: dict[str, int]) -> str | None:
    """The first release recorded no publications, so in its home a backup looks the same as a write that was killed."""
    with attached(files.store) as database:
        is_same = read_whole(database) == contents
    if is_same:
        files.set_own_publications(publication)
        return None
    kept = files.keep_aside(files.published, "replaced")
    files.set_own_publications()
    return (
        f"{files.published} differed from the store, and pinlag goes on from the store. "
        f"If it was a backup that you meant to restore, copy {kept} over it again."
    )


def _take_published(files: Files, publication: str, keep_as: str | None = None) -> Path | None:
    with replacing(files.store) as draft:
        shutil.copyfile(files.published, draft)  # first, so that a full disk changes nothing
        kept = files.keep_aside(files.store, keep_as) if keep_as else None
    files.set_own_publications(publication)
    return kept
