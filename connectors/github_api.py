"""What all of GitHub's REST endpoints share, and its release dates."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from connectors import limits
from connectors.http import RefusedError, Service, list_in
from models.base import as_utc
from models.errors import SourceError
from models.versions.history import ReleaseDate


def configured(service: Service, token: str, cache: Path | None) -> Service:
    return replace(
        service,
        headers={"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"},
        secret_headers={"Authorization": f"Bearer {token}"} if token else {},
        retry_statuses=(408,),  # GitHub may ban a client that retries a 429 with no Retry-After
        cache=cache,
    )


def pages(service: Service, path: str, *, may_end_early: bool = False) -> list[Any]:
    """GitHub answers 422 to the pages after the 1,000th release. With `may_end_early`, that ends the list."""
    items: list[Any] = []
    url = service.address(path)
    for _ in range(limits.PAGES):
        try:
            answer = service.get(url)
        except RefusedError:
            if may_end_early and items:
                return items
            raise
        items += list_in(answer.json())
        if not answer.next_page:
            return items
        url = answer.next_page
    raise SourceError(limits.TOO_MANY_PAGES)


def release_dates(service: Service, slug: str) -> list[ReleaseDate]:
    """Of the newest releases, as many as GitHub lists. The tags' own dates serve for the rest."""
    try:
        return [
            ReleaseDate(str(release["tag_name"]), as_utc(datetime.fromisoformat(release["published_at"])))
            for release in pages(service, f"/repos/{slug}/releases?per_page=100", may_end_early=True)
            if release.get("published_at") and not release.get("draft")
        ]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise SourceError(f"a release is malformed: {error}") from None


def release_notes(service: Service, slug: str) -> dict[str, str]:
    """By tag. Each has its title for a heading."""
    try:
        return {
            str(release["tag_name"]): f"# {release.get('name') or ''}\n{release['body']}"
            for release in pages(service, f"/repos/{slug}/releases?per_page=100", may_end_early=True)
            if release.get("body") and not release.get("draft")
        }
    except (AttributeError, KeyError) as error:
        raise SourceError(f"a release is malformed: {error}") from None
