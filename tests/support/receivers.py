"""Slack and PagerDuty on loopback, reached through the real Apprise."""

from apprise.plugins import pagerduty, slack

SLACK = "slack://T00000000/B00000000/secrettokensecrettoken00"
PAGERDUTY = "pagerduty://secretroutingkey0000000000000000@secretapikey"


def point_apprise_at(services, monkeypatch):
    monkeypatch.setattr(slack.NotifySlack, "webhook_url", f"{services.address}/slack")
    monkeypatch.setitem(pagerduty.PAGERDUTY_API_LOOKUP, pagerduty.PagerDutyRegion.US, f"{services.address}/pagerduty")


def slack_texts(services):
    return [attachment["text"] for message in services.received("slack") for attachment in message["attachments"]]


def pages(services):
    """Replays the events as PagerDuty does. Returns those that woke someone, and the keys that are still open."""
    woke, open_keys = [], set()
    for event in services.received("pagerduty"):
        if event["event_action"] == "resolve":
            open_keys.discard(event["dedup_key"])
        elif event["dedup_key"] not in open_keys:
            open_keys.add(event["dedup_key"])
            woke.append(event["payload"])
    return woke, open_keys
