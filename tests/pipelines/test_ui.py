"""Dagster's UI in Chromium. Serving is slow, so all tests share one server, and run in this order."""

import signal
from types import SimpleNamespace
from urllib.parse import urljoin

import pytest

from tests.support.home import Home
from tests.support.serving import serving


def without(product):
    return f"[products.{product}]\nenabled = false\n"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("served"), without("arrakis"))
    log = home.folder / "stderr"
    with log.open("w") as stderr, serving(home, "--offline", ended_by=signal.SIGINT, stderr=stderr) as address:
        yield SimpleNamespace(home=home, address=address, log=log)


@pytest.fixture
def page(browser, served):
    browser.set_viewport_size({"width": 1440, "height": 900})
    browser.set_default_timeout(90_000)
    return browser


def test_materialize_works_after_a_product_is_added_and_another_disabled(page, served):
    served.home.config.write_text(without("kata"))
    page.goto(urljoin(served.address, "exposures?view=checks"))
    page.get_by_role("button", name="Materialize").click()
    page.get_by_text("sla_of_inventories").first.click()
    page.get_by_text("arrakis, cloud-hypervisor 44.0, is affected by").first.wait_for()
    page.get_by_text("sla_kata").first.click()
    page.get_by_text("kata is no longer watched").first.wait_for()
    assert served.log.read_text() == "Starting Dagster...\n"
