"""Recognises an engine by the names that records, prose and people use for it."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from string import digits

from models.settings.carriers import Carrier
from models.settings.watchlist import Engine

_FIRST_SENTENCE = re.compile(r".*?(?:[.:!?](?=\s)|\n|$)")
_SEPARATOR = re.compile(r"[ _-]")
FLAVOUR = re.compile(r"bin|static|git|stable|fips|cvm|suid|amd64|arm64|aarch64|x86|[0-9]*")
# A distro's packages of a language's libraries start with these.
_LANGUAGES = ("go", "golang", "python", "py", "rust", "librust", "node", "nodejs", "ruby", "perl")
_LONGEST_NAME = 200
_VENDOR = r"(?:(?:the|google|amazon|aws|opencontainers|linux foundation)(?:'s)? ){0,2}"


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """Cloud Hypervisor, cloud_hypervisor and cloud-hypervisor are one name."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


def keywords(name: str, engine: Engine) -> tuple[str, ...]:
    return engine.keywords or (name,)


def all_names(name: str, engine: Engine) -> frozenset[str]:
    return _plain_names(name, *engine.keywords, *engine.binaries, *engine.distro_packages, *engine.other_names)


@cache
def _plain_names(*names: str) -> frozenset[str]:
    return frozenset(map(plain, names))


def is_package_of(package: str, name: str, engine: Engine) -> bool:
    """Packagers put a vendor before the engine's name, and a flavour or a version after it."""
    known, words = all_names(name, engine), re.split(r"[-_.]", package.lower()[:_LONGEST_NAME])
    if plain(package) in known:
        return True
    while words and FLAVOUR.fullmatch(words[-1]):
        words.pop()
    if not words or words[0].rstrip(digits) in _LANGUAGES or "".join(words) in map(plain, engine.namesakes):
        return False
    # Debian adds a library's ABI number to its name.
    return any("".join(words[start:]).rstrip(digits) in known for start in range(len(words)))


def engines_by_name(engines: Mapping[str, Engine]) -> dict[str, str]:
    return {each: name for name, engine in engines.items() for each in all_names(name, engine)}


def carrier_names(name: str, carrier: Carrier) -> set[str]:
    return set(map(plain, (name, *carrier.other_names, *carrier.binaries)))


def engines_and_carriers_by_name(engines: Mapping[str, Engine], carriers: Mapping[str, Carrier]) -> dict[str, str]:
    """What an inventory's `engine` column may say. A name that both have is one component's."""
    return {
        each: name for name, carrier in carriers.items() for each in carrier_names(name, carrier)
    } | engines_by_name(engines)


def is_mentioned(name: str, engine: Engine, text: str) -> bool:
    words = keywords(name, engine)
    # Most texts name no engine, and a plain search tells so much faster. Beyond ASCII, case is not as simple.
    if text.isascii() and not any(map(text.lower().__contains__, _beginnings(words))):
        return False
    return bool(_patterns(words)[0].search(text))


def is_subject(name: str, engine: Engine, text: str) -> bool:
    """The text opens with the engine, or its first sentence places the flaw "in" it."""
    sentence = _FIRST_SENTENCE.match(text.lstrip()[:600])
    return bool(sentence and _patterns(keywords(name, engine))[1].search(sentence[0]))


@cache
def _beginnings(words: tuple[str, ...]) -> list[str]:
    return [_SEPARATOR.split(word)[0].lower() for word in words]


@cache
def _patterns(words: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    spelled = "|".join("[ _-]".join(map(re.escape, _SEPARATOR.split(word))) for word in words)
    # `firecracker-containerd` and `gvisor-tap-vsock` are other projects.
    subject = rf"(?:^|(?<!used )(?<!running )\bin ){_VENDOR}(?:{spelled})(?![\w/-])"
    return re.compile(rf"\b(?:{spelled})\b", re.IGNORECASE), re.compile(subject, re.IGNORECASE)
