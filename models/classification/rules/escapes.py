"""Escapes that an advisory states outright."""

from models.classification.phrases import Example, either, phrase, rule, some
from models.classification.vocabulary import (
    BOUNDARY,
    BREAK_OUT,
    ESCALATE,
    FILE,
    GAIN,
    HOST,
    KERNEL_SETTING,
    MOUNT,
    NO_MACHINE,
    ON_HOST,
    OUTSIDE,
    PASSIVE,
    PAST_THE_BOUNDARY,
    PRIVILEGE,
    RUN_CODE,
    SANDBOX,
    WRITE,
)

LEAVES_SANDBOX = rule(
    "leaves the sandbox",
    # A boundary must be named: terminals and shells have escapes too.
    phrase(either(BOUNDARY, HOST, "build|build time|file ?system"), BREAK_OUT),
    phrase(BREAK_OUT, some("from"), 3, either(SANDBOX, "confinement|isolation")),
    phrase(BREAK_OUT, "to|into|onto", 2, HOST),
    phrase(r"bypass\w*|defeat\w*|breaks?", 2, either(SANDBOX, "namespace"), "isolation|restrictions|boundary"),
    r"sandbox bypass|bypass\w* (?:the|its) (?:sandbox|container)",
    examples=[
        Example("A hostile workload can break out of its container.", "escape"),
        Example("A race in the mount code leads to a VM escape.", "escape"),
    ],
)
RUNS_ON_HOST = rule(
    "runs code on the host",
    phrase(RUN_CODE, 8, PAST_THE_BOUNDARY),
    phrase(RUN_CODE, some("from"), 4, "with", 3, HOST),
    phrase(HOST, 1, "(?:code|command) execution|rce"),
    phrase(HOST, 2, "to", RUN_CODE),
    phrase(RUN_CODE, 2, "unsandboxed|unconfined"),
    phrase("start|spawn|launch|run", 1, "process(?:es)?", ON_HOST),
    examples=[Example("The guest ends up able to run shell commands as root on the worker node.", "escape")],
)
CONTROLS_HOST = rule(
    "gains privilege on the host",
    phrase(GAIN, 2, HOST, 1, PRIVILEGE),
    phrase(ESCALATE, 3, either(PAST_THE_BOUNDARY, "to real root")),
    phrase(HOST, "privilege escalation|compromise|takeover|flow of control|control flow"),
    phrase("compromis(?:e|es|ing)|take ?over|(?:full|complete|take|taking) control", 3, HOST),
    examples=[Example("A tenant can gain host kernel privileges.", "escape")],
)
FULL_ESCAPES = (LEAVES_SANDBOX, RUNS_ON_HOST, CONTROLS_HOST)
_PLACE = r"cop(?:y|ies|ied|ying)|extract(?:s|ed|ing)?|unpack(?:s|ed|ing)?"
WRITES_HOST = rule(
    "writes to the host's files",
    phrase(WRITE, 6, FILE, 5, PAST_THE_BOUNDARY),
    phrase(WRITE, 4, HOST, 2, FILE),
    phrase(WRITE, some("access|to|on|into"), f"the host(?! (?:memory|process|{NO_MACHINE}))"),
    phrase(WRITE, 1, OUTSIDE),
    phrase(HOST, 1, FILE, PASSIVE, WRITE),
    phrase(FILE, ON_HOST, 2, PASSIVE, "be|are|is|being", PASSIVE, WRITE),
    phrase(FILE, PASSIVE, WRITE, 2, PAST_THE_BOUNDARY),
    phrase(_PLACE, 4, "onto|over|into|to", some("the|a|any|arbitrary"), HOST, FILE),
    phrase(_PLACE, 4, OUTSIDE),
    examples=[
        Example("An image can overwrite files on the host.", "escape"),
        Example("Files on the host can be deleted during cleanup.", "escape"),
        Example("The runtime copies a layer's content onto host files.", "escape"),
        Example("An archive member is extracted outside the rootfs.", "escape"),
    ],
)
MOUNTS_HOST = rule(
    "mounts the host's files",
    phrase(MOUNT, 1, "arbitrary|any|sensitive", 4, HOST),
    phrase(MOUNT, 2, "arbitrary|any|sensitive", 1, FILE, "from", 1, HOST),
    phrase("mounts?|mounting", "the host", 1, FILE),
    phrase(MOUNT, 2, OUTSIDE),
    phrase("into", 1, "mounting", 3, HOST),
    examples=[
        Example("A pod can bind-mount any directory of the host.", "escape"),
        Example("A build step can mount an arbitrary folder from the host.", "escape"),
    ],
)
CONFIGURES_HOST = rule(
    "changes the host's kernel settings",
    phrase(either(WRITE, "sets?|setting"), 2, KERNEL_SETTING, 2, ON_HOST),
    phrase(either(WRITE, "sets?|setting"), 2, HOST, KERNEL_SETTING),
    phrase(KERNEL_SETTING, some(r"\S+", 8), "applied|set|takes? effect", ON_HOST),
    examples=[
        Example("A pod can set kernel parameters on the node.", "escape"),
        Example("A container's sysctls take effect on the host.", "escape", needs_review=True, cvss="S:U/C:L/I:N/A:L"),
    ],
)
NARROW_WRITE = rule(
    "the write is narrow",
    phrase("(?<!removes )(?<!deletes )(?:empty|zero (?:length|byte))", FILE),
    phrase("hard ?coded|limited|constrained", 2, either(FILE, "names?|writes?|integrity")),
    phrase(r"renam\w+", 1, FILE),
    examples=[
        Example("An image can create empty files on the host.", "escape", "limited"),
        Example("The step that removes empty files can be made to delete host files.", "escape"),
    ],
)
