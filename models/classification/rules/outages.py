"""Denial of service, by its victim."""

from models.classification.phrases import Example, either, phrase, rule, some
from models.classification.vocabulary import (
    EXHAUST,
    HOST,
    MACHINE,
    MONITOR,
    ON_HOST,
    PEER,
    RESOURCE,
    SANDBOX,
    TAKE_DOWN,
)

STOPS_HOST = rule(
    "takes down the host",
    phrase(TAKE_DOWN, some("condition|attack|of|on|to|in|against|the|a|entire|whole|affecting"), MACHINE),
    phrase(MACHINE, some("os|kernel|server|machine|wide|to|become|slow|and|or|may|will", 5), TAKE_DOWN),
    r"(?:affect\w*|impact\w*) the (?:entire|whole) host",
    examples=[Example("A crafted request causes a host kernel panic.", "host_dos")],
)
STARVES_HOST = rule(
    "starves the host",
    phrase(EXHAUST, 3, HOST, 1, RESOURCE),
    phrase(EXHAUST, 3, RESOURCE, 4, ON_HOST),
    phrase(HOST, 1, RESOURCE, either(EXHAUST, r"leak\w*")),
    examples=[Example("A container can exhaust the memory of the node.", "host_dos")],
)
EXHAUSTS = rule(
    "exhausts a resource",
    phrase(RESOURCE, either(EXHAUST, r"leak\w*")),
    phrase(EXHAUST, 2, RESOURCE),
    phrase("unbounded|unlimited|excessive|uncontrolled", 1, either(RESOURCE, "allocations?|growth")),
    r"out of memory|oom",
    examples=[Example("Repeated requests cause unbounded memory growth.", "host_dos", needs_review=True)],
)
STOPS_PEERS = rule(
    "takes down other sandboxes",
    phrase(either(TAKE_DOWN, EXHAUST, r"degrad\w+|disrupt\w*"), 6, PEER),
    phrase(PEER, 3, TAKE_DOWN),
    examples=[Example("One tenant can starve other containers.", "peer_dos")],
)
STOPS = rule(
    "denies service",
    TAKE_DOWN,
    r"loops? forever",
    examples=[
        Example("A malformed packet causes a denial of service.", "host_dos", needs_review=True, cvss="S:C/C:N/I:N/A:H")
    ],
)
STOPS_ITSELF = rule(
    "takes down its own sandbox",
    phrase(TAKE_DOWN, some("condition|of|on|the|their|its|own"), either(SANDBOX, MONITOR, "qemu")),
    phrase(either(SANDBOX, "instance|process|qemu"), some("os|kernel"), r"crash\w*|hangs?|panics?|aborts?"),
    examples=[Example("A guest can crash its own VM.", "other")],
)
