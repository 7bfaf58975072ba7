"""Microsoft's notes: one file for each image, with the output of apt or rpm and the image's os-release."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from connectors.git.clones import HEAD, Clone
from connectors.git.tags import moment
from connectors.release_notes.note import UnreadableNoteError, builds_in
from models.settings.carriers import Packaged
from models.versions.node_images import NodeImage

_FOLDER = "vhdbuilder/release-notes"
# The notes of Flatcar and Azure Container Linux list no packages.
_CHANGE = re.compile(
    rf"(?m)^(?P<time>[0-9]+)$|^:.* (?P<blob>\w+) (?P<status>[A-Z])\t{_FOLDER}/"
    r"(?P<variant>AKS(?:Ubuntu|AzureLinux|CBLMariner)[\w/]*)/(?P<release>20[0-9]{4}\.[0-9]{2}\.[0-9]{1,4})\.txt$"
)
_DISTROS = {"ubuntu": "ubuntu", "azurelinux": "azurelinux", "mariner": "azurelinux"}


class Listed(NamedTuple):
    """One release. It is withdrawn if all of its notes were deleted."""

    published: date
    # By variant.
    blobs: dict[str, str]
    is_withdrawn: bool


def list_notes(clone: Clone) -> dict[str, Listed]:
    """From the whole history: the notes of a retired system are deleted while nodes still run it."""
    options = ["--reverse", "--first-parent", "-m", "--raw", "--no-abbrev", "--no-renames", "--format=%ct"]
    releases: dict[str, Listed] = {}
    present, day = set[tuple[str, str]](), date.min
    for change in _CHANGE.finditer(clone.run("log", *options, HEAD, "--", _FOLDER)):
        if change["time"]:
            day = moment(change["time"]).date()
        elif change["status"] == "D":
            present.discard((change["release"], change["variant"]))
        else:
            present.add((change["release"], change["variant"]))
            releases.setdefault(change["release"], Listed(day, {}, False)).blobs[change["variant"]] = change["blob"]
    offered = {release for release, _ in present}
    return {name: listed._replace(is_withdrawn=name not in offered) for name, listed in releases.items()}


def read_note(image: NodeImage, text: str, wanted: Mapping[str, Packaged]) -> NodeImage:
    """`image` has the release, the day and the variant."""
    names = "|".join(re.escape(name) for packaged in wanted.values() for name in packaged.names)
    listing, system = _section(text, "Installed Packages"), _section(text, "os-release")
    packages = re.findall(rf"\n({names})/\S+ (\S+) \S+ \[installed", listing)
    packages += re.findall(rf"\n({names})-([0-9][^-\s]*-[^-\s]+)\.(?:x86_64|aarch64)\b", listing)
    name, version = re.search(r'\nID="?(\w+)', system), re.search(r'\nVERSION_ID="?([0-9]+(?:\.[0-9]{2})?)', system)
    if not (name and version and name[1] in _DISTROS):
        raise UnreadableNoteError("its os-release is not that of Ubuntu or Azure Linux")
    kernel = re.search(r"\nLinux version (\S{1,100})", text)
    return replace(
        image,
        distro=f"{_DISTROS[name[1]]}:{version[1]}",
        kernel=kernel[1] if kernel else None,
        builds=builds_in(packages, image.variants[0], wanted),
    )


def _section(text: str, title: str) -> str:
    section, end, _ = text.partition(f"=== {title} Begin")[2].partition(f"=== {title} End")
    if not end:
        raise UnreadableNoteError(f"it has no whole section {title!r}")
    return section
