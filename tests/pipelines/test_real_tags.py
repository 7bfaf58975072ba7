"""Every tag of three engines against git's own answer: does it hold a flaw's fix, or a backport of it?"""

import subprocess
from datetime import date

import pytest

from models.flaws.affected import AffectedVersions
from models.flaws.builds import judge
from models.versions.lineage import Lineage
from models.versions.placement import place
from tests.support.shared import MIRROR
from warehouse.published import read_only
from warehouse.read.queries import Queries, Scope

REPOSITORIES = {
    "runc": "opencontainers+runc",
    "firecracker": "firecracker-microvm+firecracker",
    "cloud-hypervisor": "cloud-hypervisor+cloud-hypervisor",
}
# The engine, the flaw, one commit of its fix, and where it began: a commit, or the first tag that its advisory names.
# A backport has the same subject, or else is listed too. Model-labelled, from the commits' messages.
FIXES = [
    ("runc", "CVE-2016-3697", "69af385de", None),
    ("runc", "CVE-2016-9962", "5d93fed3d", None),
    ("runc", "CVE-2019-5736", "0a8e4117e", None),
    ("runc", "CVE-2019-16884", "d463f6485", None),
    ("runc", "CVE-2019-19921", "3291d66b9", None),
    ("runc", "CVE-2021-30465", "0ca91f44f", None),
    ("runc", "CVE-2021-43784", "d72d057ba", "7d423cb7a"),
    ("runc", "CVE-2022-29162", "98fe566c5", None),
    ("runc", "CVE-2023-25809", "df4eae457", None),
    ("runc", "CVE-2023-27561", "0d72adf96", "0ca91f44f"),
    ("runc", "CVE-2023-28642", "0d72adf96", None),
    ("runc", "CVE-2024-21626", "8e1cd2f56", "v1.0.0-rc93"),
    ("runc", "CVE-2024-45310", "63c290816", None),
    ("runc", "CVE-2025-31133", "8476df83b", None),
    ("runc", "CVE-2025-52565", "531ef794e", "v1.0.0-rc3"),
    ("runc", "CVE-2025-52881", "c77ade57c", None),
    ("runc", "CVE-2026-41579", "4504accbb", None),
    ("firecracker", "CVE-2019-18960", "2c3e3728f", "v0.18.0"),
    ("firecracker", "CVE-2020-16843", "1ea630116 009ec859f", "v0.20.0"),
    ("firecracker", "CVE-2020-27174", "58ca76772 082aef90c", None),
    ("firecracker", "CVE-2026-1386", "7c57f748c", None),
    ("firecracker", "CVE-2026-5747", "3872d97e6", "v1.13.0"),
    ("cloud-hypervisor", "CVE-2023-30612", "ce75865e2", "v30.0"),
    ("cloud-hypervisor", "CVE-2026-27211", "f93340d33", "v34.0"),
    ("cloud-hypervisor", "CVE-2026-45782", "3bf94535d", "v21.0"),
]


@pytest.mark.parametrize(("engine", "vuln", "fix", "origin"), FIXES)
def test_no_tag_without_the_fix_is_cleared_and_none_with_it_is_affected(shipped, engine, vuln, fix, origin):
    if not (repository := MIRROR / REPOSITORIES[engine] / "repo").is_dir():
        pytest.skip("there is no mirror of the real repositories; PINLAG_TEST_MIRROR names one")

    def git(*arguments):
        return subprocess.check_output(["git", "-C", repository, *arguments], text=True).splitlines()

    subjects = tuple(git("log", "--no-walk", "--format=%s", *fix.split()))
    found = git("log", "--tags", "--no-merges", "--format=%H %s", "-F", *(f"--grep={each}" for each in subjects))
    fixed = set(git("tag", *(f"--contains={line[:40]}" for line in found if line.endswith(subjects))))
    flawed = set(git("tag", "--contains", *git("merge-base", origin, "HEAD")) if origin else git("tag")) - fixed
    with read_only(shipped.path / "warehouse.duckdb") as database:
        queries = Queries(database, Scope(date.max, vulns=(vuln,)))
        lineage = Lineage.from_json(queries.engine(engine).lineage)
        affected = AffectedVersions.from_json(queries.flaws_named[0].affected_versions)
    verdicts = {tag: judge(tag, place(lineage, tag, date.max), affected, lineage).verdict for tag in git("tag")}
    assert fixed and flawed
    assert [tag for tag in sorted(flawed) if verdicts[tag] == "not_affected"] == []
    assert [tag for tag in sorted(fixed) if verdicts[tag] == "affected"] == []
    if origin and not origin.startswith("v"):
        assert [tag for tag in sorted({*verdicts} - flawed - fixed) if verdicts[tag] == "affected"] == []
