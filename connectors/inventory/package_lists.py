"""What `dpkg -l`, `rpm -qa`, `apk list` and `apk info -v` print."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from connectors import limits
from connectors.inventory.packages import Package
from models.fleet.hosts import Host

_NAME = r"(?P<name>[\w+][\w.+-]{0,200})"
_APK_VERSION = r"[0-9][\w.~]*-r[0-9]+"
_ENTRIES = [
    re.compile(pattern)
    for pattern in (
        # dpkg's second letter is the state: `n` is not installed, and `c` has left only configuration files.
        rf"[uirph](?:(?P<absent>[nc])|[iHUFWt])R? +{_NAME}(?::[\w-]+)? +(?P<version>[0-9]\S*|<[^>]*>)(?: .*)?",
        # `apk list` also shows what could be installed, and then names the version that is.
        rf"{_NAME}-{_APK_VERSION} \S+ \{{.*\[upgradable from: (?P=name)-(?P<version>{_APK_VERSION})\]",
        rf"{_NAME}-(?P<version>{_APK_VERSION})(?: \S+ \{{(?:.*\[installed\]|(?P<absent>.*\))))?",
        rf"{_NAME}-(?P<version>(?:[0-9]+:)?[\w.+~^]+-[\w.+~^]+)\.(?:noarch|x86_64\w*|aarch64|ppc64\w*|s390x|riscv64"
        r"|i[3-6]86|armv\w+|loongarch64)",
    )
]
# dpkg's legend, and rpm's signing keys.
_NO_PACKAGE = re.compile(r"\w+=\w+/|\|[ /|]|\+\+\+-=|gpg-pubkey-")
_LINE = re.compile(r"\S.*")


def is_package_list(head: str) -> bool:
    lines = [line for line in islice(_lines(head), 50) if not _NO_PACKAGE.match(line)]
    return any(map(_entry, lines)) and sum(bool(_entry(line)) for line in lines) * 3 >= len(lines)


def listed_packages(path: Path, text: str, host: str, tell: Callable[[str], None]) -> Iterator[Package]:
    limits.check_count(text.count("\n"), limits.COLUMN_VALUES, "packages of one host")
    for line in _lines(text):
        if entry := _entry(line):
            status = "not-installed" if entry.groupdict().get("absent") else ""
            yield Package(Host(host, entry["name"], entry["version"]), status=status)
        elif not _NO_PACKAGE.match(line):
            tell(f"{path}: not read, since it is no package: {line[:80]!r}")


def _lines(text: str) -> Iterator[str]:
    return (" ".join(line[0][:1000].split()) for line in _LINE.finditer(text))


def _entry(line: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(line) for pattern in _ENTRIES)), None)
