"""Judging by runs of releases gives what judging each release, and trying each upgrade on each day, would give."""

from collections import namedtuple
from datetime import date, timedelta
from random import Random

import pytest

from models.flaws.affected import AffectedVersions
from models.flaws.runs import ReleaseVerdicts, Run
from models.flaws.upgrades import StableReleases
from models.flaws.verdicts import Judgement, judge_release
from models.versions.history import CommitProof
from models.versions.lineage import Lineage, Release
from models.versions.ranges import Interval, parse_range
from models.versions.version import parse_version

LINES, ENDINGS = ("1.0", "1.1", "1.2", "2.0"), ("0-dev", "0-rc1", "0-rc2", "0", "1", "2-rc1", "2", "3")
VERSIONS = [parse_version(f"{line}.{ending}") for line in LINES for ending in ENDINGS]
COMMITS = ["a" * 40, "b" * 40, "c" * 40]
DAYS = [date(2024, 1, 1) + timedelta(number) for number in range(8)]


def some(random, values, most):
    return tuple(sorted(random.sample(values, random.randint(0, most))))


def any_lineage(random):
    releases = [
        Release(each, f"v{each}", "0" * 40, f"2023{random.randrange(20):02}") for each in some(random, VERSIONS, 30)
    ]
    tags = [release.tag for release in releases]
    proofs = [
        CommitProof(commit, first_release=random.choice([None, *tags]), lacking=some(random, tags, len(tags) // 4))
        for commit in some(random, COMMITS, 3)
    ]
    return Lineage("vmm", random.choice([1, 2, 2]), tuple(releases), tuple(proofs))


def any_interval(random):
    lower, upper = (each if random.random() < 0.8 else None for each in sorted(random.choices(VERSIONS, k=2)))
    return Interval(lower, upper, random.random() < 0.8, random.random() < 0.3)


def any_flaw(random):
    intervals = tuple(any_interval(random) for _ in range(random.randint(0, 3)))
    is_complete, most_commits = bool(intervals) and random.random() < 0.7, random.choice([0, 2])
    commits = some(random, COMMITS, most_commits), some(random, COMMITS, most_commits)
    doubted = (any_interval(random),) if random.random() < 0.3 else ()
    return AffectedVersions(intervals, some(random, VERSIONS, 3), is_complete, "NVD", "NVD", *commits, doubted=doubted)


@pytest.mark.parametrize("seed", range(3))
def test_a_run_holds_only_versions_with_one_verdict_and_one_reason(seed):
    random = Random(seed)
    for _ in range(500):
        affected, lineage = any_flaw(random), any_lineage(random)
        by_runs = [run.judgement for run in ReleaseVerdicts(affected, lineage).runs(VERSIONS) for _ in run.positions]
        assert by_runs == [judge_release(version, affected, lineage) for version in VERSIONS], (affected, lineage)


def test_thousands_of_releases_make_no_more_runs_than_a_few():
    affected = AffectedVersions(parse_range(">= 1.1.0, < 1.2.3"), (parse_version("1.2.3"),), is_complete=True)

    def count(patches):
        versions = [parse_version(f"{line}.{patch}") for line in LINES for patch in range(patches)]
        lineage = Lineage("vmm", 2, tuple(Release(each, f"v{each}", "0" * 40, "2023") for each in versions), ())
        return len(ReleaseVerdicts(affected, lineage).runs(versions))

    assert count(1000) == count(5)


FlawedReleases = namedtuple("FlawedReleases", "known_from clear fixed")


def runs_of(flaw):
    return [Run(run, Judgement("not_affected", "", has_fix=run in flaw.fixed)) for run in flaw.clear]


def best_by_trying(day, position, days, flaws):
    offered = [each for each, available_on in enumerate(days) if available_on <= day]
    fixable = [f for f in flaws if f.known_from <= day and any(each in run for run in f.fixed for each in offered)]

    def left_open(release):
        return sum(not any(release in run for run in flaw.clear) for flaw in fixable)

    return min((each for each in offered if each > position), key=left_open, default=None)


def test_the_upgrade_is_the_lowest_release_that_leaves_the_fewest_fixable_flaws():
    random = Random(0)
    for _ in range(150):
        days, flaws = random.choices(DAYS, k=10), []
        for _ in range(random.randint(0, 5)):
            edges = sorted(random.sample(range(11), 4))
            clear = [range(*edges[:2]), range(*edges[2:])]
            flaws.append(FlawedReleases(random.choice(DAYS), clear, clear[random.randint(0, 2) :]))
        judged = [(n, flaw.known_from, runs_of(flaw)) for n, flaw in enumerate(flaws)]
        releases = StableReleases(list(zip(VERSIONS, days, strict=False)), judged)
        for position in some(random, range(10), 4):
            upgrades = releases.upgrades(VERSIONS[position])
            for day in (each for each in DAYS if any(flaw.known_from <= each for flaw in flaws)):
                best = best_by_trying(day, position, days, flaws)
                advised = [None, *(each.version for each in upgrades if each.since <= day)][-1]
                assert advised == (best and str(VERSIONS[best]))
