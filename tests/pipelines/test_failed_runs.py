"""Somebody hears of a sync that cannot even start, or cannot write."""

import errno
import stat

import pytest

from tests.support.home import picked


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        (lambda world: world.configure("[sla]\nescpe = 3"), "escpe"),
        (lambda world: world.configure("[sla"), "not TOML"),
        (lambda world: world.config.unlink(), "pinlag.toml"),
    ],
    ids=["unknown key", "not TOML", "gone"],
)
def test_a_mistake_in_the_settings_is_alerted_once_to_the_last_good_channels(quiet, mistake, named):
    mistake(quiet)
    (alert,) = quiet.news(status=2) + quiet.news(status=2)
    assert (alert["kind"], named in alert["summary"]) == ("run_failed", True)
    quiet.configure()
    assert [picked(each, "kind", "incident") for each in quiet.news("--offline")] == [("resolved", alert["incident"])]


def test_a_secret_that_goes_missing_is_alerted_to_the_other_channels_and_was_never_stored(quiet, monkeypatch):
    monkeypatch.setenv("OTHER", f"{quiet.services.address}/secretpath")
    quiet.configure(alerts=f'webhooks = ["${{OTHER}}", "{quiet.services.address}/hook"]')
    quiet.sync("--offline")
    kept = quiet.path / "last-good-channels.json"
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600
    assert not any(each in kept.read_text() for each in ("secretpath", quiet.product.url))
    monkeypatch.delenv("OTHER")
    (alert,) = quiet.news(status=2)
    assert "OTHER is not set" in alert["summary"]


def test_with_a_full_disk_the_alert_goes_out_unstored(quiet, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("warehouse.database.Database.transaction", full)
    (alert,) = quiet.news("--offline", status=None)
    assert alert["kind"] == "run_failed"
    assert "could not be stored" in alert["summary"]
