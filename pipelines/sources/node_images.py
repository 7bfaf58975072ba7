"""What each of a cloud's node images holds. A release's notes are read once, and again only if they change."""

import logging
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date

from connectors import github_api, limits
from connectors.formats.files import decode
from connectors.git.clones import HEAD, Clone
from connectors.git.releases import passages_at
from connectors.release_notes import aks, eks
from connectors.release_notes.note import UnreadableNoteError, grouped
from models.digests import digest
from models.errors import SourceError
from models.settings.carriers import Carrier, Passages
from models.settings.watchlist import github_slug
from models.sources import Batch
from models.versions.node_images import NodeImage
from pipelines.sources.kind import Fetch
from pipelines.sources.services import GITHUB_API

_LOG = logging.getLogger(__name__)
_CHANGELOG = Passages(paths=("CHANGELOG.md",), regex=r"(?s).+")


def node_images(fetch: Fetch, carrier: Carrier) -> Batch:
    definition = digest(carrier.model_dump_json(include={"repo", "notes", "since", "packages"}), 16)
    held = fetch.held.node_images if fetch.held.cursor in (None, definition) else ()
    read = _read_eks if carrier.notes == "eks" else _read_aks
    new = grouped(read(fetch, carrier, {each.release: each for each in held}))
    read_now = {each.release for each in new}
    images = [each for each in held if each.release not in read_now] + new
    if all(each.problem for each in images):
        example = "".join(f"; {each.name}: {each.problem}" for each in images[-1:])
        raise SourceError(f"no release note since {carrier.since} can be read{example}")
    for image in (each for each in new if each.problem and each not in held):
        _LOG.warning("%s: %s is not read, so its nodes are unknown: %s", fetch.source.name, image.name, image.problem)
    return Batch(node_images=tuple(sorted(images, key=lambda each: each.release)), cursor=definition)


def _read_eks(fetch: Fetch, carrier: Carrier, held: Mapping[str, NodeImage]) -> list[NodeImage]:
    def read(clone: Clone) -> tuple[dict[str, str], list[str]]:
        (found,) = passages_at(clone, _CHANGELOG, [clone.run("rev-parse", HEAD).strip()]).values()
        return eks.notes_in("".join(each.value for each in found)), list(clone.tag_targets)

    notes, tags = fetch.clones.with_releases(carrier.repo or "", read)
    days = {name: day for name in sorted({*notes, *tags}) if (day := _day_named(name)) and day >= carrier.since}
    lacking = [name for name in days if name not in notes and (name not in held or held[name].problem)]
    why_lacking = "neither CHANGELOG.md nor GitHub's releases have its note"
    if lacking and (slug := github_slug(carrier.repo or "")):
        try:
            notes = github_api.release_notes(fetch.services[GITHUB_API], slug) | notes
        except SourceError as error:
            why_lacking = f"CHANGELOG.md lacks its note, and GitHub's releases could not be read: {error}"
    images = [NodeImage(name, days[name], problem=why_lacking) for name in lacking if name not in notes]
    for name in (name for name in days if name in notes):
        release = NodeImage(name, days[name], digest=digest(notes[name], 8))
        if name not in held or held[name].digest != release.digest:
            try:
                images += eks.read_note(release, notes[name], carrier.packages)
            except UnreadableNoteError as error:
                images.append(replace(release, problem=str(error)))
    return images


def _day_named(release: str) -> date | None:
    try:
        return date.fromisoformat(release[1:]) if re.fullmatch("v[0-9]{8}", release) else None
    except ValueError:
        return None


def _read_aks(fetch: Fetch, carrier: Carrier, held: Mapping[str, NodeImage]) -> list[NodeImage]:
    def read(clone: Clone) -> list[NodeImage]:
        unread: dict[str, list[NodeImage]] = {}
        for name, listed in aks.list_notes(clone).items():
            mark = digest(repr([sorted(listed.blobs.items()), listed.is_withdrawn]), 8)
            if listed.published >= carrier.since and (name not in held or held[name].digest != mark):
                for variant, blob in listed.blobs.items():
                    image = NodeImage(name, listed.published, (variant,), is_withdrawn=listed.is_withdrawn, digest=mark)
                    unread.setdefault(blob, []).append(image)
        clone.fetch_objects(unread)
        sizes = {blob: size for blob, size in clone.sizes_of(list(unread)).items() if size <= limits.PIN_FILE_BYTES}
        too_large = f"it is {limits.too_large(limits.PIN_FILE_BYTES)}"
        images = [replace(each, problem=too_large) for blob in unread if blob not in sizes for each in unread[blob]]
        for blob, content in clone.contents_of(sizes):
            for image in unread[blob]:
                try:
                    images.append(aks.read_note(image, decode(content), carrier.packages))
                except UnreadableNoteError as error:
                    images.append(replace(image, problem=str(error)))
        return images

    return fetch.clones.with_branch(carrier.repo or "", None, read)
