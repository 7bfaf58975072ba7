import gzip
import time
from contextlib import closing

import pytest

from connectors import exploitation, feeds, github_api, limits
from connectors.advisories import github, nvd, osv
from connectors.http import Service, new_client
from models.errors import SourceError, without_credentials
from pipelines.home.settings import load_settings
from pipelines.sources import services as outside
from tests.support.records import nvd_record, osv_record, repository_advisory
from tests.support.services import Services


@pytest.fixture
def service(services):
    with new_client() as client:
        yield lambda name, **options: Service(client, f"{services.address}/{name}", retry_seconds=0, **options)


def once(answer):
    answers = [answer]
    return lambda _: answers and answers.pop()


def test_every_service_is_read_to_its_last_page(services, service):
    services.nvd = [nvd_record(f"CVE-2090-{n}000") for n in range(5)]
    services.repository = [repository_advisory(f"GHSA-{n}") for n in range(5)]
    services.osv = [osv_record(f"GO-{n}") for n in range(5)]
    assert list(nvd.fetch(service("nvd"), [], ["vmm"])) == services.nvd
    assert github.fetch_repository(service("github"), "acme/vmm") == services.repository
    assert osv.fetch(service("osv"), "Go", "example.org/vmm") == services.osv


def test_an_osv_page_may_hold_only_its_token(services, service):
    services.osv = [osv_record()]
    services.faults["osv"] = once((200, {}, {"next_page_token": "0"}))
    assert osv.fetch(service("osv"), "Go", "example.org/vmm") == services.osv


def test_nvd_gets_bare_flags_and_percent_spaces(services, service):
    list(nvd.fetch(service("nvd"), [], ["cloud hypervisor"]))
    assert services.requests[0].raw_query == "keywordSearch=cloud%20hypervisor&keywordExactMatch&startIndex=0"


def test_an_nvd_answer_that_ends_early_is_a_failure(services, service):
    services.faults["nvd"] = lambda _: (200, {}, {"totalResults": 7, "vulnerabilities": []})
    with pytest.raises(SourceError, match="0 of 7"):
        nvd.fetch_one(service("nvd"), "CVE-2090-1")


def test_nvd_s_404_gives_its_reason_and_is_not_retried(services, service):
    services.faults["nvd"] = lambda _: (404, {"message": "Invalid apiKey."}, "")
    with pytest.raises(SourceError, match="Invalid apiKey"):
        nvd.fetch_one(service("nvd"), "CVE-2090-1")
    assert len(services.requests) == 1


def test_nvd_is_paced_by_its_limits_except_on_loopback(monkeypatch, tmp_path):
    def nvd_service(**changed):
        settings = load_settings(None).sources.model_copy(update=changed)
        return outside.Services(None, settings, tmp_path)[outside.NVD_API]

    assert nvd_service().pause_seconds * 5 > 30
    assert nvd_service(nvd="http://127.0.0.1:1").pause_seconds == 0
    monkeypatch.setenv("NVD_API_KEY", "key")
    assert 30 < nvd_service().pause_seconds * 50 < 60


def test_requests_keep_their_pause_and_obey_retry_after(services, service, monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    services.faults["kev"] = once((429, {"Retry-After": "17"}, "error code: 1015"))
    paced = service("kev", pause_seconds=8)
    assert paced.get(paced.base).json()
    assert slept[:2] == [0, 17]
    assert slept[2] > 5


def test_a_used_up_rate_limit_ends_all_requests_to_the_service(services, service):
    services.faults["github"] = lambda _: (
        403,
        {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 900},
        "",
    )
    limited = service("github")
    for slug in ("acme/one", "acme/two"):
        with pytest.raises(SourceError, match="rate limit used up"):
            github.fetch_repository(limited, slug)
    assert len(services.requests) == 1


def test_an_etag_belongs_to_one_page_and_one_token(tmp_path, services, service):
    services.repository = [repository_advisory(f"GHSA-{n}") for n in range(2)]

    def conditional(token):
        services.requests.clear()
        asking = service("github", cache=tmp_path, secret_headers={"Authorization": token})
        assert github.fetch_repository(asking, "acme/vmm") == services.repository
        return ["If-None-Match" in request.headers for request in services.requests]

    assert conditional("first-token") == [False]
    services.repository.append(repository_advisory("GHSA-3"))
    assert conditional("first-token") == [True, False]
    assert conditional("second-token") == [False, False]
    assert not any("-token" in file.read_text() for file in tmp_path.iterdir())


def test_a_redirect_is_followed_and_takes_no_secret_to_another_host(services, service):
    elsewhere = Services()
    elsewhere.repository = [repository_advisory()]
    moved = {"Location": f"{elsewhere.address}/github/repositories/1/security-advisories"}
    services.faults["github"] = lambda _: (301, moved, {"message": "Moved Permanently"})
    assert (
        github.fetch_repository(service("github", secret_headers={"apiKey": "k"}), "old/name") == elsewhere.repository
    )
    assert (services.requests[0].headers["apiKey"], elsewhere.requests[0].headers["apiKey"]) == ("k", None)
    elsewhere.close()


def test_the_nvd_key_follows_a_redirect_only_within_its_origin(services, monkeypatch):
    monkeypatch.setenv("NVD_API_KEY", "key")
    settings = load_settings(None).sources.model_copy(update={"nvd": f"{services.address}/first"})
    with closing(Services()) as elsewhere, new_client() as client:
        services.faults["first"] = lambda _: (302, {"Location": "/second"}, "")
        services.faults["second"] = lambda _: (307, {"Location": f"{elsewhere.address}/nvd?cveId=none"}, "")
        assert nvd.fetch_one(outside.Services(client, settings, None)[outside.NVD_API], "none") == []
    assert [each.headers["apiKey"] for each in (*services.requests, *elsewhere.requests)] == ["key", "key", None]


def test_advisories_under_embargo_and_draft_releases_are_left_out(services, service):
    services.repository = [repository_advisory(state=state) for state in ("draft", "triage", "closed")]
    services.releases = [{"tag_name": "v1", "draft": True, "published_at": None}]
    assert github.fetch_repository(service("github"), "acme/vmm") == []
    assert github_api.release_dates(service("github"), "acme/vmm") == []


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda: (200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * (limits.RESPONSE_BYTES + 1), 1)), "64 MB"),
        (lambda: (200, {}, "[" * 100 + "]" * 100), "64 levels"),
        (lambda: (200, {}, "[" * 100_000), "64 levels"),
        (lambda: (200, {"Link": '<?after=0>; rel="next"'}, []), "200 pages"),
        (lambda: (302, {"Location": "/github/again"}, ""), "too many redirects"),
    ],
)
def test_an_answer_past_the_limits_is_refused(services, service, answer, cause):
    services.faults["github"] = lambda _: answer()
    with pytest.raises(SourceError, match=cause):
        github.fetch_repository(service("github"), "acme/vmm")


def test_a_release_feed_gives_tags_and_a_block_page_gives_an_error(services, service):
    services.feed_tags = ["v1.0.0", "v1.1.0%2Bx"]
    assert feeds.release_tags(service("web"), "acme/vmm") == {"v1.0.0", "v1.1.0+x"}
    services.faults["web"] = lambda _: (200, {}, "<html><body>Blocked</body></html>")
    with pytest.raises(SourceError, match="not a feed"):
        feeds.release_tags(service("web"), "acme/vmm")


@pytest.mark.parametrize("answer", [(429, {}, ""), (403, {}, {"message": "You have exceeded a secondary rate limit"})])
def test_github_is_left_alone_after_a_secondary_limit(tmp_path, services, service, answer):
    services.faults["github"] = lambda _: answer
    limited = github_api.configured(service("github"), "", tmp_path)
    for slug in ("acme/one", "acme/two"):
        with pytest.raises(SourceError, match=f"HTTP {answer[0]}"):
            github.fetch_repository(limited, slug)
    assert len(services.requests) == 1


def test_kev_falls_back_to_its_mirror_from_its_own_address_only(services, service, monkeypatch):
    monkeypatch.setattr(exploitation, "KEV_MIRROR", service("kev").base.replace("127.0.0.1", "localhost"))
    services.faults["blocked"] = lambda _: (403, {}, "")
    with pytest.raises(SourceError):
        exploitation.known_exploited(service("blocked"))
    monkeypatch.setattr(exploitation, "_KEV_HOST", "127.0.0.1")
    assert len(exploitation.known_exploited(service("blocked"))) == 1


@pytest.mark.parametrize("password", ["plain", "p@ss", "p/ss"])
def test_credentials_are_taken_out_of_an_address(password):
    assert without_credentials(f"at https://bob:{password}@example.org/x.git") == "at https://example.org/x.git"


def test_waits_grow_and_a_service_that_keeps_failing_gets_one_attempt(services, service, monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    services.faults["kev"] = lambda _: (500, {}, "")
    failing = service("kev")
    failing.retry_seconds = 2
    for requests_so_far in (3, 4):
        with pytest.raises(SourceError, match="HTTP 500"):
            failing.get(failing.base)
        assert len(services.requests) == requests_so_far
    assert [seconds for seconds in slept if seconds] == [2, 4]


@pytest.mark.parametrize(
    ("slow", "failed", "asked"),
    [
        ({0}, "", "aabcde"),
        ({0, 1, 2}, "a", "aaabcde"),
        ({0, 1, 2, 4}, "a", "aaabccde"),
        (range(9), "abcde", "aaabc"),
    ],
)
def test_a_time_out_is_retried_and_only_an_outage_stops_later_requests(services, slow, failed, asked):
    services.faults["nvd"] = lambda _: len(services.requests) - 1 in slow and services.closing.wait(30)
    changed = {"timeout_seconds": 0.4, "retry_seconds": 0, "nvd": f"{services.address}/nvd"}
    errors = ""
    with new_client() as client:
        asking = outside.Services(client, load_settings(None).sources.model_copy(update=changed), None)
        for name in "abcde":
            try:
                nvd.fetch_one(asking[outside.NVD_API], name)
            except SourceError as error:
                errors += name
                assert "timed out" in str(error)
    assert (errors, "".join(request.query["cveId"] for request in services.requests)) == (failed, asked)


def test_releases_past_github_s_limit_end_the_list_but_a_refused_first_page_fails(services):
    services.releases = [{"tag_name": f"v1.{n}", "published_at": "2026-01-01T00:00:00Z"} for n in range(5)]
    refusal = 422, {}, {"message": "Only the first 1000 results are available."}
    with new_client() as client:
        api = Service(client, f"{services.address}/github")
        services.faults["github"] = lambda request: request.query.get("after") == "4" and refusal
        assert len(github_api.release_dates(api, "acme/vmm")) == 4
        services.faults["github"] = lambda _: refusal
        with pytest.raises(SourceError, match="422"):
            github_api.release_dates(api, "acme/vmm")
