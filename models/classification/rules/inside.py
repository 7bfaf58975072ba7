"""Gains that stay inside the sandbox."""

from models.classification.phrases import Example, phrase, rule, some
from models.classification.vocabulary import (
    ESCALATE,
    GAIN,
    INSIDE,
    LAYER,
    PASSIVE,
    PRIVILEGE,
)

CRASHES_GUEST = rule(
    "crashes the guest",
    r"guest (?:os |kernel )?crash|crash the guest",
    examples=[Example("A user can crash the guest or gain privileges.", "internal_escalation", needs_review=True)],
)
ESCALATES_INSIDE = rule(
    "gains privilege inside the sandbox",
    phrase(ESCALATE, 3, INSIDE),
    phrase(GAIN, "guest|container", 2, PRIVILEGE),
    phrase("guest", some("micro"), 1, "privilege escalation"),
    phrase("owned by", 1, "root", 1, INSIDE),
    r"inheritable (?:\w+ ){0,2}capabilities|ambient capabilities|supplementary groups?",
    examples=[Example("A user can escalate privileges inside the guest.", "internal_escalation")],
)
RUNS_INSIDE = rule(
    "runs code inside the sandbox",
    # "Running a program in the guest" is how every attack starts, so plain running does not count.
    phrase("(?:code|command) execution|(?<!by )(?<!able to )execute (?:arbitrary )?(?:code|commands)", 3, INSIDE),
    examples=[Example("A peer achieves code execution in the container.", "internal_escalation")],
)
CORRUPTS_GUEST = rule(
    "the memory is the sandbox's own",
    phrase(r"corrupt\w*|overwrit\w+", some("the|its|own"), "guest|sandbox", 1, "memory"),
    phrase("overflow|corruption|after free|write", "in|within|inside", 1, "guest (?:kernel|os|driver|agent)"),
    examples=[Example("A driver bug can corrupt guest memory.", "internal_escalation", needs_review=True)],
)
WEAKENS_CONFINEMENT = rule(
    "bypasses a layer of confinement",
    phrase(LAYER, 2, PASSIVE, r"bypass\w*"),
    phrase(r"bypass\w*|disabl\w+|ineffective\w*|side ?step\w*", 3, LAYER),
    examples=[Example("An image can bypass its AppArmor profile.", "internal_escalation")],
)
