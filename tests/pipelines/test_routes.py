import pytest

from tests.support.home import picked

FLEET = "name,engine,version,owner\nweb-1,vmm,1.0.0,web\npay-1,vmm,1.0.1,payments\nlab-1,vmm,0.9.0,lab\n"


def route(world, hook, filters):
    return f'[[alerts.routes]]\nwebhooks = ["{world.services.address}/{hook}"]\n{filters}\n'


def test_the_test_message_shows_which_route_reaches_whom_and_whom_none_does(quiet):
    quiet.inventory(FLEET)
    quiet.configure(
        alerts=route(quiet, "www", 'owner = ["web", "wbe"]')
        + route(quiet, "www", 'product = ["runner"]\nclass = ["escape"]')
        + route(quiet, "pay", 'owner = ["payments"]\nproduct = ["runner"]')
        + route(quiet, "ops", 'kind = ["run_failed"]')
    )
    quiet.services.faults["ops"] = lambda _: (404, {}, "")
    assert [picked(row, "filters", "owners", "accepted") for row in quiet.rows("alerts", "--test", status=3)] == [
        ("owner web or wbe", ["web"], True),
        ("product runner; class escape", ["platform"], True),
        ("owner payments; product runner", [], True),
        ("kind run_failed", [], False),
    ]
    assert [len(quiet.services.alerts(hook)) for hook in ("www", "pay")] == [1, 1]
    quiet.services.faults.clear()
    said = quiet.run("alerts", "--test").said
    assert "No channel reaches the owner lab (fleet). No channel reaches the owner payments (fleet)." in said
    assert "alerts.routes[0]: nothing that alerts has the owner 'wbe'." in said
    assert "alerts.routes[2]: none of its products has one of its owners." in said
    assert "No channel reaches the owner lab (fleet)." in quiet.sync().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('owner = ["web"]', "alerts.routes[0]: set webhooks, apprise or both"),
        ('apprise = ["${UNSET_URL}"]', "alerts.routes[0].apprise[0]: the environment variable UNSET_URL is not set"),
        ('apprise = ["json://localhost"]\nowner = "web"', "alerts.routes[0].owner: should be a list"),
        ('apprise = ["json://localhost"]\nowner = []', "alerts.routes[0].owner: "),
        ('apprise = ["json://localhost"]\nclass = ["escapes"]', "alerts.routes[0].class[0]: Input should be 'escape'"),
        ('apprise = ["json://localhost"]\nteam = ["web"]', "alerts.routes[0].team: unknown key"),
    ],
)
def test_a_route_that_cannot_work_is_refused_by_its_key(world, text, message):
    world.configure(alerts=f"[[alerts.routes]]\n{text}")
    assert message in world.sync(status=2).said
