"""An upstream version, and the order of versions."""

import re
from functools import lru_cache
from typing import NamedTuple, Self

_STAGES = {"dev": 0, "wip": 0, "alpha": 1, "a": 1, "beta": 2, "b": 2, "pre": 2, "rc": 3}
_DEV, _FINAL = 0, 4

PREFIX = r"(?:release[- ]|version |v)?"
NUMBERS = r"(?P<numbers>[0-9]{1,9}(?:\.[0-9]{1,9}){0,3})"
STAGE = rf"(?:[-.~_]?(?P<stage>{'|'.join(_STAGES)})[-.]?(?P<count>[0-9]{{1,6}})?)?"
_PLAIN = re.compile(rf"{PREFIX}{NUMBERS}{STAGE}(?:\.(?:release|final))?")
_DAY = re.compile(r"(20[0-9]{2})-([01][0-9])-([0-3][0-9])")
PSEUDO = re.compile(r"(?P<base>.+?)(?P<joint>-0\.|\.0\.|-)(?P<stamp>[0-9]{14})-(?P<commit>[0-9a-f]{12})")

_COMMIT = re.compile(r"[0-9a-f]{7,40}")


class _Order(NamedTuple):
    numbers: tuple[int, ...]
    stage: int
    # The 2 of `rc2`.
    serial: int
    # The commit time of a Go pseudo-version, which sorts just after the release that it builds on.
    stamp: str


class Version(_Order):
    """An upstream version. Spellings of the same version (51.2 and v51.2.0) are equal.

    It is a tuple, since judging is mostly comparing, and tuples compare several times faster than dataclasses.
    """

    text: str

    def __new__(
        cls, numbers: tuple[int, ...], stage: int = _FINAL, serial: int = 0, stamp: str = "", text: str = ""
    ) -> Self:
        version = super().__new__(cls, numbers, stage, serial, stamp)
        version.text = text
        return version

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Version {self.text or self.numbers}>"

    @classmethod
    def start_of(cls, line: tuple[int, ...]) -> Self:
        """The lowest version that begins with these numbers."""
        return cls(_padded(line), _DEV, text=".".join(map(str, (*line, 0))) + "-dev")

    @classmethod
    def final(cls, numbers: tuple[int, ...]) -> Self:
        """The stable release with these numbers."""
        shown = numbers[: 3 if not any(numbers[3:]) else 4]
        return cls(_padded(numbers), text=".".join(map(str, shown)))

    @property
    def is_stable(self) -> bool:
        return self.stage == _FINAL and not self.stamp

    @property
    def is_dev(self) -> bool:
        return self.stage == _DEV

    @property
    def is_dated(self) -> bool:
        return 20_000_101 <= self.numbers[0] <= 20_991_231

    @property
    def is_zero(self) -> bool:
        return not any(self.numbers)

    def line(self, parts: int) -> tuple[int, ...]:
        return self.numbers[:parts]

    def starts_line(self, parts: int) -> bool:
        return not any(self.numbers[parts:])

    @property
    def parts_written(self) -> int:
        """2 for `1.14`, and 3 for `1.14.0-rc.1`."""
        return len(re.split(r"[^0-9.]", self.text)[0].strip(".").split("."))

    def without_stamp(self) -> Self:
        """The release that a Go pseudo-version builds on."""
        stage = next((f"-{name}{self.serial}" for name, number in _STAGES.items() if number == self.stage), "")
        return type(self)(self.numbers, self.stage, self.serial, text=f"{self.final(self.numbers)}{stage}")


def _padded(numbers: tuple[int, ...]) -> tuple[int, ...]:
    return (*numbers, 0, 0, 0)[:4]


@lru_cache(maxsize=8192)
def parse_version(text: str) -> Version | None:
    """Read a plain version, a date or a Go pseudo-version; None for anything else."""
    text = text.strip().lower().removesuffix("+incompatible")
    if day := _DAY.fullmatch(text):
        text = "".join(day.groups()) + ".0"
    if pseudo := PSEUDO.fullmatch(text):
        return _pseudo_version(pseudo)
    return _plain_version(text)


def _plain_version(text: str) -> Version | None:
    if not (plain := _PLAIN.fullmatch(text)):
        return None
    return Version(
        _padded(tuple(map(int, plain["numbers"].split(".")))),
        _STAGES.get(plain["stage"], _FINAL),
        int(plain["count"] or 0),
        text=text[plain.start("numbers") :].replace("~", "-").replace("_", "-"),
    )


def _pseudo_version(pseudo: re.Match[str]) -> Version | None:
    if not (base := _plain_version(pseudo["base"])):
        return None
    major, minor, patch, _ = base.numbers
    if pseudo["joint"] == "-0.":  # Go spells a commit after 1.2.3 as 1.2.4-0.…
        patch = max(patch - 1, 0)
    text = pseudo.string.removeprefix("v")
    return Version((major, minor, patch, 0), base.stage, base.serial, pseudo["stamp"], text)


@lru_cache(maxsize=8192)
def parse_tag(tag: str) -> Version | None:
    """The version that a git tag releases. Floating tags such as `v0` release none."""
    return parse_version(tag) if "." in tag else None


def is_commit(text: str) -> bool:
    if not _COMMIT.fullmatch(text):
        return False
    version = _plain_version(text)
    return not (version and version.is_dated)


def version_key(text: str) -> str:
    """Equal for two spellings of one version or build, such as `v1.0` and `1.0.0`. SQL compares these."""
    version = parse_version(text)
    if version is None or version.stamp:
        return text.strip().lower().removeprefix("v")
    return f"{'.'.join(map(str, version.numbers))}/{version.stage}/{version.serial}"
