"""What an attacker can learn."""

from models.classification.phrases import Example, either, phrase, rule, some
from models.classification.vocabulary import (
    DATA,
    FILE,
    HOST,
    IDENTIFIER,
    PAST_THE_BOUNDARY,
    PEER,
    READ,
    SECRET,
)

_READABLE = either(FILE, DATA, SECRET, "memory")
READS_HOST = rule(
    "reveals the host's files or memory",
    phrase(READ, 5, HOST, 3, _READABLE),
    phrase(READ, 4, _READABLE, 3, either(PAST_THE_BOUNDARY, phrase("from", 3, either(HOST, PEER)))),
    phrase(FILE, "reads?|disclosure", PAST_THE_BOUNDARY),
    phrase(HOST, 2, _READABLE, some("to|can|could|may|be|is|are"), READ),
    examples=[
        Example("A guest can read any file on the host.", "host_leak"),
        Example("A symlink in a volume lets a pod read host files.", "host_leak"),
    ],
)
REVEALS_IDENTIFIERS = rule(
    "reveals the engine's identifiers",
    phrase(r"predict\w*|guess\w*|calculate|derive|infer|recover", 8, IDENTIFIER),
    phrase(IDENTIFIER, some(r"\S+", 16), "predicted|predictable|guessed|guessable"),
    phrase(r"track\w*|fingerprint\w*", 2, "devices?|hosts?|machines?"),
    examples=[Example("A remote peer can predict the stack's sequence numbers.", "host_leak")],
)
DISCLOSES = rule(
    "discloses information",
    phrase(either(DATA, SECRET), 2, r"disclos\w+|leak\w*|expos\w+|exfiltrat\w+"),
    phrase(READ, 4, either(DATA, SECRET)),
    phrase(READ, "arbitrary|sensitive|uninitiali[sz]ed|privileged|kernel|process|system"),
    phrase("access", 2, "sensitive|critical|confidential"),
    phrase(SECRET, 4, "logs?"),
    r"file read|memory disclosure|be disclosed|read access|side channel|speculative",
    examples=[Example("Registry passwords appear in debug logs.", "host_leak", needs_review=True)],
)
