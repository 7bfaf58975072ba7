"""What the readers of all vendors' notes share."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from models.settings.carriers import Packaged
from models.versions.node_images import NodeImage

_VERSION = re.compile(r"[0-9][\w.+~:-]{0,99}", re.ASCII)


class UnreadableNoteError(Exception):
    pass


def builds_in(packages: Iterable[tuple[str, str]], variant: str, wanted: Mapping[str, Packaged]) -> tuple[str, ...]:
    """`packages` are names and versions. A note that lacks what every image holds has a layout that is not known."""
    listed, builds = list(packages), list[str]()
    for child, packaged in wanted.items():
        versions = sorted({version for name, version in listed if name in packaged.names})
        if not (versions or packaged.only_in):
            raise UnreadableNoteError(f"it lists no {child} for {variant}")
        if not all(map(_VERSION.fullmatch, versions)):
            raise UnreadableNoteError(f"what it lists as {child} for {variant} is no version")
        builds += [f"{child}={version}" for version in versions]
    return tuple(builds)


def grouped(images: Iterable[NodeImage]) -> list[NodeImage]:
    """One row for the variants that hold the same, and then for the kubelets."""
    variants: dict[NodeImage, set[str]] = {}
    for image in images:
        variants.setdefault(replace(image, variants=()), set()).update(image.variants)
    kubelets: dict[NodeImage, set[str]] = {}
    for image, names in variants.items():
        kubelets.setdefault(replace(image, variants=tuple(sorted(names)), kubelets=()), set()).update(image.kubelets)
    return [replace(image, kubelets=tuple(sorted(versions))) for image, versions in kubelets.items()]
