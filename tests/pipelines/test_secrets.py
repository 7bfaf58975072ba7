"""Where tokens and passwords go, and who can read the home."""

import stat

import pytest

from connectors.http import new_client
from pipelines.home.privacy import make_private
from pipelines.home.settings import load_settings
from pipelines.sources.services import GITHUB_API, Services, git_token

PUBLIC, ENTERPRISE = "https://api.github.com", "https://git.example.org/api/v3"


@pytest.mark.parametrize(
    ("token", "workflow_at", "api", "goes_to"),
    [
        ("ghp_own", None, PUBLIC, {"api", "git"}),
        ("ghp_own", None, ENTERPRISE, {"api"}),
        ("ghp_own", None, "https://api.github.com@example.org", {"api"}),
        ("ghp_own", ENTERPRISE, PUBLIC, {"api", "git"}),
        ("ghs_workflow", PUBLIC, PUBLIC, {"api", "git"}),
        ("ghs_workflow", ENTERPRISE, PUBLIC, set()),
        ("ghs_workflow", ENTERPRISE, ENTERPRISE, {"api"}),
        ("ghs_workflow", PUBLIC, ENTERPRISE, {"git"}),
    ],
)
def test_a_token_goes_only_to_the_host_that_it_is_for(tmp_path, monkeypatch, token, workflow_at, api, goes_to):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    monkeypatch.setenv("GITHUB_API_URL", workflow_at or "")
    (config := tmp_path / "pinlag.toml").write_text(f'[sources]\ngithub = "{api}"')
    sources = load_settings(config).sources
    with new_client() as client:
        sent = {"api": Services(client, sources, None)[GITHUB_API].secret_headers, "git": git_token(sources)}
    assert {where for where, secret in sent.items() if secret} == goes_to


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_an_open_home_is_closed_once_and_loses_its_clones_with_passwords(tmp_path):
    for name, url in (("a", "https://me:hunter2@example.org/a"), ("b", "ssh://git@example.org/b")):
        (clone := tmp_path / "cache/git" / name).mkdir(parents=True)
        (clone / "config").write_text(f'[remote "origin"]\nurl = {url}\n')
    (tmp_path / "store").mkdir()
    folders = [tmp_path, tmp_path / "store", tmp_path / "cache"]
    for each in folders:
        each.chmod(0o755)
    make_private(tmp_path)
    assert [mode(each) for each in folders] == [0o700] * 3
    assert [each.name for each in (tmp_path / "cache/git").iterdir()] == ["b"]
    tmp_path.chmod(0o750)
    make_private(tmp_path)
    assert mode(tmp_path) == 0o750


def test_a_folder_that_is_everyone_s_is_not_closed(tmp_path):
    tmp_path.chmod(0o1777)
    make_private(tmp_path)
    assert (mode(tmp_path), mode(tmp_path / "store")) == (0o1777, 0o700)
