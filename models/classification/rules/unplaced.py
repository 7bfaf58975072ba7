"""Outcomes that may be escapes, though the advisory does not say that the host is harmed."""

from models.classification.phrases import Example, phrase, rule, some
from models.classification.vocabulary import (
    ESCALATE,
    FILE,
    LAYER,
    PASSIVE,
    SANDBOX,
    WRITE,
)

RUNS_CODE = rule(
    "runs code",
    r"(?:code|command) (?:execution|injection)|rce|argument injection|execute (?:\w+ )?(?:code|commands)",
    phrase(r"execut\w+|run|inject\w*", 1, r"arbitrary|attacker \w+", 2, "code|commands?|binaries|programs?"),
    examples=[Example("The hook's name allows command injection.", "escape", needs_review=True)],
)
TYPES_INTO_TERMINAL = rule(
    "types into the caller's terminal",
    phrase(r"insert\w*|inject\w*|push\w*", "characters|input|keystrokes|commands", 3, "terminal|tty|console"),
    r"tiocsti|tioclinux",
    examples=[Example("A confined program can push keystrokes into the parent terminal.", "escape", needs_review=True)],
)
TAKES_OVER = rule(
    "takes over the engine",
    r"take ?over of",
    examples=[Example("An attack ends in a takeover of the product.", "escape", needs_review=True)],
)
WRITES_FILES = rule(
    "writes to arbitrary files",
    phrase(WRITE, 2, "arbitrary|any", 1, FILE),
    phrase("arbitrary", 1, FILE, PASSIVE, WRITE),
    phrase(WRITE, 2, FILE, "outside"),
    r"arbitrary writes?|file (?:over)?write",
    examples=[Example("A crafted layer can overwrite arbitrary files.", "escape", needs_review=True)],
)
WRITES_READ_ONLY = rule(
    "writes to storage that the host shares read-only",
    phrase("(?:over)?write|modify", 4, "read ?only", 1, "disks?|volumes?|mounts?|images?|shares?|files?"),
    phrase("read ?only", "disks?|volumes?|mounts?|shares?", 2, "writ(?:e)?able"),
    examples=[Example("A pod can modify a read-only volume.", "escape", needs_review=True)],
)
RUNS_UNCONFINED = rule(
    "gets a sandbox that confines nothing",
    phrase("start|create|run|launch|obtain", some("a|an|fully"), "privileged", SANDBOX),
    phrase("start|create|run|launch", 1, SANDBOX, "with", "elevated|full|all", "privileges"),
    phrase("full|all", 1, "capabilities", 1, "no|without", 1, LAYER),
    phrase(r"bypass\w*|evad\w+", 3, "security context"),
    phrase("privileges", "across|beyond", 3, "boundary"),
    examples=[
        Example("A tenant can start a privileged container although a policy forbids it.", "escape", needs_review=True),
        Example("The resumed process has all capabilities and no seccomp filter.", "escape", needs_review=True),
    ],
)
WRITES = rule(
    "changes something",
    WRITE,
    examples=[Example("A symlink in an image leads to a crash or to tampering.", "escape", needs_review=True)],
)
ESCALATES = rule(
    "gains privilege",
    ESCALATE,
    phrase("elevated|additional|unnecessary|extra|excessive", "privileges|capabilities"),
    examples=[
        Example("A guest's administrator can elevate privileges.", "escape", needs_review=True),
        Example("Processes start with extra capabilities.", "internal_escalation", needs_review=True),
    ],
)
UNSPECIFIED = rule(
    "the impact is unspecified",
    r"(?:unspecified|unknown|have) (?:other )?impacts?",
    examples=[Example("A long name has unspecified impact.", "escape", needs_review=True, cvss="S:U/C:H/I:H/A:H")],
)
