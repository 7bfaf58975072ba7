import re
from contextlib import ExitStack
from unittest.mock import patch

import pytest

from tests.support.records import CVE, day
from tests.support.teams import HOSTILE, several_teams

# The width that A4 leaves between the report's margins, in pixels.
A4 = 703
OUTSIDE = """() => [...document.querySelectorAll('body *')].filter(each => {
    const box = each.getBoundingClientRect();
    const frame = (each.closest('.chart') ?? document.documentElement).getBoundingClientRect();
    return each.checkVisibility() && box.width && (box.right > frame.right + 1 || box.left < frame.left - 1);
}).map(each => each.outerHTML.slice(0, 120))"""


@pytest.fixture
def teams(world_after):
    return world_after(several_teams)


def visit(browser, home, *options):
    file = home.folder / ("other.html" if options else "report.html")
    if options:
        home.run("report", file, *options)
    browser.goto(file.as_uri())
    return file


def open_everything(browser):
    browser.evaluate(
        "document.querySelectorAll('details, .more input').forEach(each => each.open = each.checked = true)"
    )


def said(browser, selector="body"):
    return " ".join(browser.inner_text(selector).split())


def test_the_page_asks_for_nothing_and_outside_text_stays_text(teams, browser):
    requested, complaints = [], []
    browser.on("request", lambda request: requested.append(request.url))
    browser.on("console", lambda message: complaints.append(message.text))
    file = visit(browser, teams)
    browser.get_by_label(HOSTILE).check()
    open_everything(browser)
    assert (requested, complaints) == ([file.as_uri()], [])
    assert browser.locator("script, img").count() == 0
    assert all(HOSTILE in said(browser, part) for part in ("#actions", "#compliance", "#workarounds"))
    policy = browser.get_attribute("meta[http-equiv]", "content")
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy


def test_it_opens_with_the_actions_whose_evidence_a_reader_can_open(teams, browser):
    visit(browser, teams)
    headings = browser.locator("h2").all_inner_texts()
    assert headings[:3] == ["Actions", "Trend", f"Compliance by owner, since {day(90)}"]
    assert said(browser, ".all > .lead").rstrip(".") in teams.run("status", status=None).said
    assert browser.locator("#actions .finding:visible").count() == 8
    browser.get_by_label("Show 4 more").check()
    assert browser.locator("#actions .finding:visible").count() == len(teams.rows("actions")) == 12
    assert "in the range" not in said(browser)
    (action := browser.locator("#actions .finding", has_text="runner")).locator("summary").click()
    commit = teams.row("pins", "--product", "runner")["commit"][:12]
    assert all(part in action.inner_text() for part in (commit, "Dockerfile", "in the range", "only our own jobs"))
    assert action.get_by_role("link", name=CVE).get_attribute("href").startswith("https://github.com/acme/vmm/")
    action.get_by_role("link", name="Workarounds").click()
    assert "Use a jail." in said(browser, ":target")
    browser.click("#accepted summary")
    assert "Unreachable (approved by Dana; backdated" in said(browser, "#accepted")


@pytest.mark.parametrize(("owner", "others"), [("payments", "runner|find-"), ("search", "runner|pay-")])
def test_narrowing_the_page_shows_what_the_flag_does_and_says_so(teams, browser, owner, others):
    def whole_text():
        open_everything(browser)
        browser.emulate_media(media="print")
        return said(browser), [each.text_content() for each in browser.locator(".chart:visible").all()]

    visit(browser, teams)
    assert "Filtered" not in said(browser)
    browser.get_by_label(owner).check()
    assert said(browser).startswith(f"One view of a report on several owners. Shown: only owner {owner}.")
    text, charts = whole_text()
    assert text.startswith(f"Filtered report: only owner {owner}.")
    assert not re.search(others, text + "".join(charts))
    assert browser.evaluate("getComputedStyle(document.body).page") == "filtered"
    visit(browser, teams, "--owner", owner)
    assert whole_text() == (text, charts)


def test_every_cut_is_said(teams, browser):
    limits = {"report.MOST_FINDINGS": 3, "report.views.MOST_OWNERS": 2, "report.findings._MOST_FLAWS": 1}
    limits |= {"charts.bars.MOST_BARS": 1}
    with ExitStack() as patches:
        for name, most in limits.items():
            patches.enter_context(patch(f"pipelines.render.{name}", most))
        visit(browser, teams, "--engine", "vmm")
    open_everything(browser)
    cuts = ("9 more; `pinlag actions`", "2 more owners", "1 more; `pinlag exposures`", "2 more; `pinlag pins`")
    assert [cut for cut in cuts if cut not in said(browser)] == []
    assert said(browser).startswith("Filtered report: only engine vmm.")


def assert_fits(browser):
    open_everything(browser)
    for media, width in (("screen", 390), ("screen", 940), ("print", A4)):
        browser.emulate_media(media=media)
        browser.set_viewport_size({"width": width, "height": 900})
        assert browser.evaluate(OUTSIDE) == [], (media, width)
        assert browser.evaluate("document.documentElement.scrollWidth") <= width


def test_long_names_fit_a_phone_and_a4(teams, browser):
    visit(browser, teams)
    assert_fits(browser)


def test_the_shipped_products_fit_too_and_their_sources_are_credited(shipped, browser, tmp_path):
    shipped.run("report", report := tmp_path / "report.html")
    browser.goto(report.as_uri())
    assert_fits(browser)
    assert all(part in said(browser) for part in ("CVE-2026-45782", "a live sync brings", "not endorsed", "Andronchik"))
    assert re.search(r"\d+ d overdue \(presumed\)", said(browser, "#actions"))
