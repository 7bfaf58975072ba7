"""What the words around a name say: `RUNC_ARM64_VERSION` is runc's own, and `RUNC_GO_VERSION` is not."""

import re

from connectors.discovery.sites import Site, words_of
from models.settings.names import plain

VERSION_WORDS = frozenset(
    words_of("version versions ver tag tags ref release releases rev revision commit branch channel")
)
_QUALIFIERS = frozenset(
    words_of(
        "amd64 arm64 aarch64 x86 x86_64 x64 64 arm ppc64le s390x riscv64 linux darwin macos bin binary static default "
        "git src source stable latest master main pinned upstream runtime package pkg deb rpm image download install "
        "target current bundled embedded full major fallback sha hash vmm fips suid archive containers cvm "
        "number date string str semver"
    )
)
_RECIPE_WORDS = frozenset(
    words_of("v pv pkgver app chart port portversion distversion dist tool dl files artifacts at ensure pin build")
)
_VERBS = frozenset({"install", "fetch", "get", "download", "build", "setup", "ensure", "update", "use", "with"})
_BOUNDS = frozenset(
    words_of(
        "min minimum minimal max maximum required requires least oldest lowest supported since until before after "
        "fixed vulnerable broken old legacy previous fake mock example sample"
    )
)
# A language in front of a name makes it a binding, such as go-runc.
_LANGUAGES = re.compile(r"(?:go|golang|py|python3?|rust|librust|node|ruby)[-_]$", re.IGNORECASE)
# One of several pins, as in `RUNC_V1_2_VERSION`.
_SERIES = re.compile(r"^_?[vV][0-9]+(?:_[0-9]+)?")


def is_other_project(site: Site) -> bool:
    return bool(_LANGUAGES.fullmatch(site.prefix.lstrip("-"))) or plain(site.token).startswith(site.subject.namesakes)


def is_bare(site: Site) -> bool:
    """Whether it names the thing itself, perhaps one flavour of it."""
    return _QUALIFIERS.issuperset(words_of(site.suffix.removesuffix(".git")))


def names_its_version(site: Site) -> bool:
    """Also the name of a file that holds one, which is why `runc-version` counts."""
    own = set(words_of(_SERIES.sub("", site.suffix))) - _QUALIFIERS
    is_stated = own or not VERSION_WORDS.isdisjoint(words_of(site.prefix)[-1:])
    return bool(is_stated) and own <= VERSION_WORDS | _BOUNDS


def names_its_checksums(site: Site) -> bool:
    return any(word.startswith(("checksum", "sha256", "sha512", "hashes", "digests")) for word in words_of(site.suffix))


def is_bound(site: Site) -> bool:
    return holds_bound(site.token)


def holds_bound(name: str) -> bool:
    return not _BOUNDS.isdisjoint(words_of(name))


def is_installer(site: Site) -> bool:
    """As in `fetch-firecracker.sh` or `install_runc`."""
    stem = re.sub(r"\.(?:sh|bash|py)$", "", site.suffix)
    return not _VERBS.isdisjoint(words_of(site.prefix)) and _QUALIFIERS.issuperset(words_of(stem))


def is_before_version(site: Site) -> bool:
    """As in `runc-1.2.8.amd64`, or the name of a machine image that ends with its version."""
    if site.subject.is_carrier and re.search(r"[-_]v?[0-9]+\.[0-9]", site.suffix):
        return True
    number = re.search(r"[-_]v?(?:[0-9]+\.[0-9]|20[0-9]{6}|$)", site.suffix)
    return number is not None and say_nothing(site.suffix[: number.start()])


def say_nothing(text: str) -> bool:
    """Whether its words could stand with the version of anything."""
    return (_QUALIFIERS | VERSION_WORDS | _RECIPE_WORDS).issuperset(words_of(text))


def is_general_version_key(key: str) -> bool:
    """As `PKG_VERSION` or `targetRevision`, which hold the version of whatever is named near them."""
    return say_nothing(key) and bool(re.search(r"(?i)ver|tag|rev|ref|release|^pv$", key))


def has_foreign_prefix(site: Site) -> bool:
    return not (_QUALIFIERS | VERSION_WORDS | _VERBS).issuperset(words_of(site.prefix))
