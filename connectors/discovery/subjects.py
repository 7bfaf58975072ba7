"""What discovery looks for: the engines and carriers, by the names that the settings give them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from models.settings.carriers import Carrier
from models.settings.names import plain
from models.settings.watchlist import Engine
from models.versions.lineage import Lineage
from models.versions.placement import place
from models.versions.spelling import parse_spelling
from models.versions.version import Version

# `docker` and `kind` stand in many files, and count only where a version may follow.
_NEAR_A_VERSION = rb"(?=[^\n]{0,40}?(?:[-_]ver|version|releases/|[0-9]\.[0-9])|[\"']?:?[ \t]*[{\r\n])"


@dataclass(frozen=True)
class Name:
    # Its longest word. A search for that is much faster than one for the pattern.
    needle: bytes
    pattern: re.Pattern[bytes]

    def spans_in(self, text: str, lowered: bytes) -> Iterator[tuple[int, int]]:
        """Not inside a longer word, such as `truncate` or `libkrunfw`. In camel case, a capital starts a word."""
        for start, end in (found.span() for found in self.pattern.finditer(lowered)) if self.needle in lowered else ():
            before, after = text[max(start - 1, 0) : start], text[end : end + 2]
            starts_word = not before.isalnum() or (not before.isupper() and text[start].isupper())
            is_before_capital = after[:1].isupper() and (text[end - 1].islower() or after[1:].islower())
            if starts_word and (is_before_capital or not after[:1].isalnum()):
                yield start, end

    def after_numbers(self, lowered: bytes) -> Iterator[int]:
        """Where a number ends that the name is joined to, as in `1.33.5+k3s1`."""
        for found in self.pattern.finditer(lowered) if self.needle in lowered else ():
            if re.fullmatch(rb"[0-9][-+]", lowered[max(found.start() - 2, 0) : found.start()]):
                yield found.start() - 1


@dataclass(frozen=True)
class Subject:
    name: str
    names: tuple[Name, ...]
    # In lower case, as a package manager is given them.
    packages: frozenset[str]
    images: tuple[re.Pattern[str], ...] = ()
    # How a carrier's releases are written. An engine has none.
    spellings: tuple[str, ...] = ()
    is_library: bool = False
    lineage: Lineage | None = None
    # Each as the name of a variable with its version, such as `FC_VERSION`.
    abbreviations: tuple[Name, ...] = ()
    # The engine itself, or those that a carrier ships.
    engines: frozenset[str] = frozenset()
    # A carrier whose engine is installed apart.
    is_default: bool = False
    # False for a carrier whose version does not tell its engine's.
    has_releases: bool = True
    # True for a carrier that is an engine too.
    has_flaws: bool = False
    # In plain letters: other projects whose names hold its own.
    namesakes: tuple[str, ...] = ()

    @property
    def is_carrier(self) -> bool:
        return bool(self.spellings)

    @cached_property
    def sought_names(self) -> list[Name]:
        """Without those that hold another, such as `moby-runc`. A text that names none of these names none at all."""
        patterns = [name.pattern.pattern.removesuffix(_NEAR_A_VERSION) for name in self.names]
        shortest = (name for name in self.names if sum(each in name.pattern.pattern for each in patterns) == 1)
        return [*shortest, *self.abbreviations]

    def version_of(self, value: str) -> Version | None:
        return place(self.lineage, value, date.max).version if self.lineage else None

    def may_be_release(self, value: str) -> bool:
        """False for a number that the engine's releases rule out, such as a kernel's."""
        if self.is_carrier:
            stable = re.sub(r"-(?:rc|beta|alpha)\.?[0-9]+", "", value)
            is_spelled = any(re.fullmatch(each, text) for each in self.spellings for text in (stable, f"v{stable}"))
            return is_spelled and not re.fullmatch(r"v?[0-9]+(?:\.[0-9]+)?", value)
        label = parse_spelling(value).label
        if not (self.lineage and self.lineage.releases):
            return label is not None
        newest = self.lineage.releases[-1].version
        is_next = label is not None and label > newest and label.numbers[0] == newest.numbers[0]
        return is_next or self.version_of(value) is not None

    def is_tagged(self, value: str) -> bool:
        return self.lineage is not None and parse_spelling(value).label in self.lineage.tagged


def subjects_of(
    engines: Mapping[str, Engine], carriers: Mapping[str, Carrier], releases: Mapping[str, Lineage]
) -> list[Subject]:
    subjects = {}
    for name, carrier in carriers.items():
        is_default = carrier.certainty == "default"
        # With neither releases nor an engine of its own, as for Kubernetes, its version says nothing.
        # Beside a cloud's name stands the version of Kubernetes, a module or an add-on, and not that of an image.
        is_named = (carrier.repo or not is_default) and not carrier.notes
        if is_named or carrier.images:
            subjects[name] = Subject(
                name,
                _names([name, *carrier.other_names] if is_named else [], _NEAR_A_VERSION if is_default else b""),
                _lower([*carrier.other_names, *carrier.binaries]),
                tuple(map(re.compile, carrier.images)),
                (carrier.tags, *carrier.spellings),
                engines=frozenset(carrier.engines),
                is_default=is_default,
                has_releases=bool(carrier.repo),
            )
    for name, engine in engines.items():
        repositories = (slug.partition("/")[2] for slug in engine.slugs)
        names = [name, *engine.binaries, *engine.other_names, *repositories]
        packages = _lower([name, *engine.binaries, *engine.distro_packages, *engine.other_names])
        if (found := subjects.get(name)) and found.has_releases:
            # It is looked for as a carrier, since such names stand in many more places than their pins.
            sought = _names([*names, *carriers[name].other_names], _NEAR_A_VERSION if found.is_default else b"")
            subjects[name] = replace(found, names=sought, packages=packages | found.packages, has_flaws=True)
            continue
        subjects[name] = Subject(
            name,
            _names(names),
            packages,
            found.images if found else (),
            is_library=engine.is_library,
            lineage=releases.get(name),
            abbreviations=_names(engine.abbreviations, rb"(?=[-_]?(?:ver|tag|rel))"),
            engines=frozenset([name]),
            namesakes=tuple(map(plain, engine.namesakes)),
        )
    return list(subjects.values())


def _lower(names: Iterable[str]) -> frozenset[str]:
    return frozenset(name.lower() for name in names)


def _names(spellings: Iterable[str], followed_by: bytes = b"") -> tuple[Name, ...]:
    """Longest first, so that `kata-static` is found before the `kata` in it."""
    by_plain = {plain(each): re.findall(rb"[a-z0-9]+", each.lower().encode()) for each in spellings if plain(each)}
    return tuple(
        Name(max(by_plain[each], key=len), re.compile(rb"[-_. ]?".join(by_plain[each]) + followed_by))
        for each in sorted(by_plain, key=len, reverse=True)
    )
