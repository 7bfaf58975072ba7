"""The releases that enclose a build which is no release itself. A verdict on it must hold for all of them."""

from models.versions.lineage import Lineage
from models.versions.ranges import start_after
from models.versions.version import Version, parse_version

Bounds = tuple[Version, ...]


def of_release(version: Version, lineage: Lineage) -> Bounds:
    """A development version, such as 1.16.0-dev, is any commit between the previous release and its own."""
    if not version.is_dev:
        return (version,)
    released = [each for each in lineage.known_versions if not each.is_dev]
    earlier = [each for each in released if each.numbers < version.numbers]
    if earlier and version.starts_line(lineage.line_parts):
        # The main branch lacks what was backported to the previous line after that line was cut.
        previous_line = earlier[-1].line(lineage.line_parts)
        earlier = [each for each in earlier if each.line(lineage.line_parts) == previous_line][:1]
    candidates = [each for each in released if each.numbers == version.numbers]
    own_tag = [version] if version in lineage.tagged or not earlier else []
    return (*earlier[-1:], *own_tag, *candidates, Version.final(version.numbers))


def after(version: Version, lineage: Lineage, last_day: int) -> Bounds:
    """Some commit that follows a release. `last_day`, as 20260519, bounds it where releases are dates."""
    later = [each for each in lineage.known_versions if each > version and not each.is_dev]
    if version.is_dated:
        return (version, later[0] if later else max(version, Version.final((last_day, 0))))
    parts, line = lineage.line_parts, version.line(lineage.line_parts)
    on_branch = next((each for each in later if each.line(parts) == line), None)
    # The last release of a line may be on the main branch too, if the next line began only after it.
    release, following = lineage.tagged.get(version), lineage.tagged.get(later[0]) if later else None
    is_on_main = on_branch is None and release and following and release.stamp < following.stamp
    if on_branch is None:
        on_branch = Version.final((*line, version.numbers[parts] + 1) if version.is_stable else version.numbers)
    if not (version.starts_line(parts) or is_on_main):
        return (*of_release(version, lineage), on_branch)
    # The first release of a line may be on the main branch, which then leads to the next line.
    on_main = next((each for each in later if each.line(parts) > line), Version.final(start_after(line).numbers))
    return (*of_release(version, lineage), on_branch, on_main)


def on_the_way_to(release: Version) -> Version:
    """1.2.0-dev for 1.2.0, which sorts before its pre-releases. A pre-release stays as it is."""
    return parse_version(f"{release}-dev") or release


def either_side(version: Version, lineage: Lineage, last_day: int) -> Bounds:
    """Some commit between the release before this one and the release after it."""
    before = [each for each in lineage.known_versions if each < version][-1:]
    return (*before, *of_release(on_the_way_to(version), lineage), *after(version, lineage, last_day))


def around(version: Version, lineage: Lineage) -> Bounds:
    """A nightly build lies between the dated releases on either side of it."""
    earlier = [each for each in lineage.known_versions if each < version]
    later = [each for each in lineage.known_versions if each > version]
    return (*earlier[-1:], version, later[0]) if later else (version,)


def of_line(version: Version, lineage: Lineage) -> Bounds:
    """Any stable release of a line, for a build that names only the line."""
    line = version.line(lineage.line_parts)
    stable = [each for each in lineage.on_line(line) if each.is_stable]
    return tuple(sorted({version, *stable}))
