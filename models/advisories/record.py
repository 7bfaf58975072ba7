"""One record of one advisory database, in a shape common to all of them."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, StringConstraints

from models.base import Frozen, as_utc
from models.classification import Classification
from models.severity import Severity
from models.versions.distro import DistroClaim

Database = Literal["repository", "github", "cve", "nvd", "go", "osv", "distro"]
Origin = Literal["override", "correction", "repository", "cna", "github", "nvd", "go", "osv", "prose"]


# Where sources disagree, the lowest number wins.
PRECEDENCE: dict[Origin, int] = {
    "override": 0,
    "correction": 1,
    "repository": 2,
    "cna": 3,
    "github": 3,
    "nvd": 4,
    "go": 5,
    "osv": 6,
    "prose": 7,
}
ORIGIN_NAMES: dict[Origin, str] = {
    "override": "your override",
    "correction": "watchlist's correction",
    "repository": "repository advisory",
    "cna": "CNA",
    "github": "GitHub database",
    "nvd": "NVD",
    "go": "Go database",
    "osv": "OSV",
    "prose": "record's prose",
}
FIRST_CVE_YEAR = 1999


def _credible(moment: datetime | None) -> datetime | None:
    """The Go database writes year 1 for "not known"."""
    return as_utc(moment) if moment and FIRST_CVE_YEAR <= moment.year < 9000 else None


CredibleTime = Annotated[datetime | None, AfterValidator(_credible)]
RecordId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_.:-]{2,79}$")]


# Stands in a claim's ranges for one that is given in commits, and so cannot be read as versions.
RANGE_OF_COMMITS = "a range of commits"
# Begins a range in which the source does not know whether the flaw is present.
NOT_KNOWN_FOR = "not known for "


class VersionClaim(Frozen):
    """What one source says of one product's versions. Ranges stay text, as `models.versions.ranges` reads them."""

    origin: Origin
    product: str = ""
    package: str = ""
    cpe: str = ""
    repo: str = ""
    ranges: tuple[str, ...] = ()
    fixes: tuple[str, ...] = ()
    fix_commits: tuple[str, ...] = ()
    introducing_commits: tuple[str, ...] = ()
    is_affected: bool = True


class Rating(Frozen):
    origin: Origin
    severity: Severity | None = None
    score: float | None = None
    vector: str | None = None


class Reading(Frozen):
    """What the rules found in a record's text. A snapshot stores this, since it may not copy the text."""

    rules_version: int
    classification: Classification
    subjects: tuple[str, ...] = ()
    mentions: tuple[str, ...] = ()
    # The ranges and fixes that its sentences state.
    claims: tuple[VersionClaim, ...] = ()
    # The sentences that say what an attack needs. They are quotations, so a snapshot leaves them out.
    preconditions: tuple[str, ...] = ()


class Advisory(Frozen):
    id: RecordId
    database: Database
    url: str
    aliases: tuple[RecordId, ...] = ()
    published: CredibleTime = None
    modified: CredibleTime = None
    is_withdrawn: bool = False
    title: str = ""
    description: str = ""
    # Where the record has a field for them. Others state them in the description.
    workarounds: tuple[str, ...] = ()
    # `owner/name` of the repository that published it, where one did.
    publisher: str = ""
    claims: tuple[VersionClaim, ...] = ()
    ratings: tuple[Rating, ...] = ()
    cwes: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    # The flaws that a distro's record is about. They are not aliases: one record may cover several.
    upstream: tuple[RecordId, ...] = ()
    distro: tuple[DistroClaim, ...] = ()
    reading: Reading | None = None

    @property
    def ids(self) -> frozenset[str]:
        return frozenset((self.id, *self.aliases))
