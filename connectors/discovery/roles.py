"""What a file is for. Where that is in doubt, it is `shipped`."""

import re

from models.scan import Role

_VENDORED = {"vendor", "node_modules", "site-packages", "Godeps", "bower_components", ".venv", ".terraform", ".git"}
_CHECKSUM_LISTS = {"go.sum", "go.work.sum"}
_DOC_FOLDERS = re.compile(
    r"docs?|documentation|examples?|samples?|demos?|website|blog|man|changelogs?|release-?notes|proposals|design"
    r"|rfcs?|tutorials?|issue_template|\.changes"
)
_DOC_FILES = re.compile(
    r".*\.(?:mdx?|markdown|rst|adoc|html?|org|tex|ipynb|svg|po|patch|diff|log)|.*[a-z]\.[1-8]"
    r"|(?:change(?:log|s)|news|history|readme|notices?|licen[cs]es?|authors|credits|third.party)(?:[._-].*)?"
)
_SAMPLES = re.compile(r"(?:example|sample|demo)[-_.]")
_RECIPES = re.compile(r".*(?:dockerfile|containerfile).*|.*\.(?:sh|bash|mk|tf|hcl|env|nix)")
# Not `ci`, `debug`, `canary` or `golden`: such images and hosts run other people's code too.
_TEST_WORDS = re.compile(
    r"(?:e2e|int|os|unit|smoke|load)?tests?|fuzz|testing|testdata|e2e|integration|fixtures?|mocks?|bench(?:marks?)?"
    r"|conformance|molecule|smoke|conftest|test(?:utils?|helpers?|suites?|cases?|env|infra|bed|lib)"
)
_TEST_FILES = re.compile(r".*[._]spec\.(?:rb|[jt]sx?)|.*\.(?:bats|snap|golden)")
_HOST_WORDS = re.compile(r"runners?|executors?|prod(?:uction)?")
_WORKFLOW = re.compile(r"\.github/workflows/[^/]+")
_PUBLISHING_NAME = re.compile(r"releas|publish|deploy|packag|image|build(?:s|er)?\b|nightly")
_OUTLASTS_THE_JOB = re.compile(
    r"self-hosted|\b(?:docker|podman|buildah|oras) push\b|--push\b|\bpush: (?:true|\$)|\bgh release (?:create|upload)"
    r"|goreleaser"
)
_PROVISIONS = re.compile(r"packer build|(?:terraform|tofu) apply|ansible-playbook|\bs(?:sh|cp) ")
_PROGRAMS = re.compile(r".*\.(?:go|rs|c|cc|cpp|h|java|kt|cs|swift|[cm]?[jt]sx?|py|rb|php|proto|css|sql)")
_MANIFESTS = re.compile(
    r"go\.(?:mod|work)|gomod2nix\.toml|gopkg\.(?:toml|lock)|vendor\.(?:mod|sum|conf)|cargo\.(?:toml|lock)"
    r"|package(?:-lock)?\.json|pnpm-lock\.yaml|(?:yarn|uv|poetry|gemfile|bun)\.lock|pyproject\.toml|setup\.py|requirements.*\.txt"
    r"|glide\.(?:yaml|lock)|(?:vendor|godeps)\.json|modules\.txt|go_?deps\.bzl|deps\.nix"
)


def is_vendored(path: str) -> bool:
    *folders, name = path.split("/")
    return name in _CHECKSUM_LISTS or not _VENDORED.isdisjoint(folders)


def is_manifest(path: str) -> bool:
    """Whether it lists a program's libraries."""
    return bool(_MANIFESTS.fullmatch(path.rpartition("/")[2].lower()))


def is_workflow(path: str) -> bool:
    return bool(_WORKFLOW.fullmatch(path))


def is_program(path: str) -> bool:
    """Whether it is a program's source, and not a script, a recipe or data."""
    return bool(_PROGRAMS.fullmatch(path))


def role_of(path: str, text: str | None = None) -> Role:
    """Without its text, a workflow is `shipped`."""
    *folders, name = path.lower().split("/")
    is_doc = (_DOC_FILES.fullmatch(name) and not _RECIPES.fullmatch(name)) or name.endswith(".md")
    if is_doc or _SAMPLES.match(name) or any(map(_DOC_FOLDERS.fullmatch, folders)):
        return "mention"
    if is_workflow(path):
        return "test" if text is not None and _only_tests(name, text) else "shipped"
    words = re.findall("[a-z0-9]+", path.lower())
    if not (_TEST_FILES.fullmatch(name) or any(map(_TEST_WORDS.fullmatch, words))):
        return "shipped"
    # As in `e2e/runner/Dockerfile`, which builds a machine for jobs. `runner/e2e/Dockerfile` tests one.
    tests_from = next((n for n, word in enumerate(words) if _TEST_WORDS.fullmatch(word)), len(words))
    is_data = not {"testdata", "fixtures"}.isdisjoint(words)
    is_host = _RECIPES.fullmatch(name) and not is_data and any(map(_HOST_WORDS.fullmatch, words[tests_from:]))
    return "shipped" if is_host else "test"


def _only_tests(name: str, workflow: str) -> bool:
    """GitHub throws its own machines away after each job."""
    is_named_so = any(map(_TEST_WORDS.fullmatch, re.findall("[a-z0-9]+", name)))
    may_deploy = _PUBLISHING_NAME.search(name) or _PROVISIONS.search(workflow)
    return not _OUTLASTS_THE_JOB.search(workflow) and (is_named_so or not may_deploy)
