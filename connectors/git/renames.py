"""Where files were before they were moved."""

from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from connectors.git.clones import HEAD, Clone

_OPTIONS = ["-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"]
_LOG = ["log", "--first-parent", "--diff-merges=first-parent", "--no-follow", "--no-show-signature", "--no-color"]


def earlier_paths(clone: Clone, paths: Collection[str]) -> set[str]:
    """Git's own `--follow` compares contents, which a blobless clone lacks."""
    seen, pending = set(paths), set(paths)
    while pending:
        pathspecs = [f":(literal){path}" for path in sorted(pending)]
        log = clone.run(*_LOG, "--no-patch", "--diff-filter=A", "--format=%H %P", HEAD, "--", *pathspecs)
        additions = [line.split() for line in log.splitlines()]
        moved = {old for commit, *parents in additions if parents for old in _moved(clone, parents[0], commit, pending)}
        pending = moved - seen
        seen |= moved
    return seen - set(paths)


def changed_paths(clone: Clone, commit: str) -> list[str]:
    """What a commit changes or deletes."""
    options = ["-z", "--name-only", "--no-renames", "--format=", "--diff-filter=MD", "--no-walk"]
    return clone.run(*_LOG, *options, commit).split("\0")[:-1]


def _moved(clone: Clone, parent: str, commit: str, paths: Collection[str]) -> Iterator[str]:
    """For each of the paths that the commit adds, the one file that it deletes with that content, or else that name."""
    fields = clone.run("diff-tree", "-r", *_OPTIONS, "--diff-filter=AD", parent, commit).split("\0")[:-1]
    added, deleted = {}, {}
    for facts, path in zip(fields[::2], fields[1::2], strict=True):
        _, _, before, after, status = facts.split()
        if status == "D":
            deleted[path] = before
        elif path in paths:
            added[path] = after
    for path, blob in added.items():
        same_content = [old for old, old_blob in deleted.items() if old_blob == blob]
        same_name = [old for old in deleted if PurePosixPath(old).name == PurePosixPath(path).name]
        if len(candidates := same_content or same_name) == 1:
            yield candidates[0]
