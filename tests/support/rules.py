"""The pure rules, from raw records to a verdict, with no warehouse between."""

from connectors.advisories.records import parse_record
from models.flaws.assess import assess
from models.flaws.builds import judge
from models.flaws.components import Component, KnownFlaw
from models.flaws.flaw import assemble
from models.flaws.runs import ReleaseVerdicts
from models.settings.policy import Override
from models.settings.watchlist import Engine, Package
from models.versions.carriers import Build, CarrierHistory
from models.versions.lineage import Lineage, Release
from models.versions.placement import place
from models.versions.version import parse_tag
from pipelines.home.settings import load_settings
from tests.support.records import day

ENGINE = Engine(
    repo="https://github.com/acme/vmm",
    cpes=("acme:vmm",),
    packages=(Package(ecosystem="Go", name="example.org/vmm"),),
    distro_packages=("vmm",),
)
_SETTINGS = load_settings(None)


def lineage_of(*tags, proofs=()):
    """One release on the first of each month of 2023."""
    releases = (Release(parse_tag(tag), tag, f"{n:x}" * 40, f"2023{n:02}01000000") for n, tag in enumerate(tags, 1))
    return Lineage("vmm", 2, tuple(releases), tuple(proofs))


def flaws_of(records, lineage=None, override=None, **engine):
    update = {
        "engines": {"vmm": ENGINE.model_copy(update=engine)},
        "override": [Override(**override)] if override else [],
    }
    return assemble(map(parse_record, records), _SETTINGS.model_copy(update=update), {"vmm": lineage or lineage_of()})


def finding(version, records, lineage=None, distro=None, **options):
    lineage = lineage or lineage_of()
    (flaw,) = flaws_of(records, lineage, **options)
    return judge(version, place(lineage, version, day(0)), flaw.affected_versions, lineage, distro)


def assessed(version, records, distro=None, lineage=None):
    """The findings, with their advice. Every release and flaw is a year old."""
    lineage = lineage or lineage_of()
    flaws = [
        KnownFlaw(n, tuple(flaw.ids), day(365), ReleaseVerdicts(flaw.affected_versions, lineage))
        for n, flaw in enumerate(flaws_of(records, lineage))
    ]
    released = dict.fromkeys(lineage.versions, day(365))
    vmm = Component("vmm", lambda _: vmm, day(0), CarrierHistory({}, {}), True, lineage, released, flaws)
    return assess(vmm, Build("vmm", version, distro)).findings


def verdicts(versions, records, lineage=None, **options):
    return [finding(version, records, lineage, **options).verdict for version in versions.split()]
