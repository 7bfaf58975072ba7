"""Who attacks, and how sure the author is."""

from models.classification.phrases import Example, phrase, rule, some
from models.classification.vocabulary import (
    BREAK_OUT,
    FILE,
    HEDGE,
    INSIDE,
    LINK,
    SANDBOX,
)

FROM_GUEST = rule(
    "the attacker is in the sandbox",
    r"guests?|(?:malicious|compromised|untrusted|crafted) (?:containers?|images?|vms?|domains?|pods?)",
    r"(?:sandboxed|confined|containeri[sz]ed) (?:process(?:es)?|apps?|applications?|programs?|code)",
    phrase("attackers?|users?|actors?|process(?:es)?", 5, INSIDE),
    examples=[
        Example("A malicious container can gain privileges.", "escape", needs_review=True),
        Example("In setuid mode, a sandboxed program can execute code.", "escape", needs_review=True),
    ],
)
FROM_HOST = rule(
    "the attacker is already on the host",
    r"host (?:os )?users?|(?:attackers?|users?) on the host|on the target host",
    r"(?:other|another) (?:local|host) users?|(?:other|another) users? of the (?:host|machine|system)",
    phrase("local (?:attackers?|users?)", some(r"\S+", 12), "(?:other|another) users?"),
    # A setuid launcher gives its caller privileges, and the caller is outside the sandbox.
    r"set ?uid (?:mode|install\w*)|installed (?:as )?set ?uid",
    r"installer|updater|trojan horse|dll hijacking",
    phrase("system|machine", "where", 10, "is installed"),
    examples=[
        Example("The installer lets host users gain host privileges.", "other", needs_review=True),
        Example(
            "In setuid mode, the caller can trace the helper and gain root.",
            "other",
            needs_review=True,
            cvss="S:C/C:H/I:H/A:N",
        ),
        Example(
            "A local attacker can plant a folder in /tmp, block other users or execute code.",
            "other",
            needs_review=True,
        ),
        Example("A user on the host can overwrite host files.", "escape", needs_review=True),
    ],
)
NAMES_SANDBOX = rule(
    "names a sandbox",
    # "A container runtime" only introduces the product.
    rf"(?:{SANDBOX}|workloads?|tenants?)(?! monitor| runtime| engine| manager| platform| tool)",
    examples=[
        Example("A double free in virtio-fs when the VM stops.", "escape", "potential"),
        Example("Fix use-after-free.", "escape", "potential", needs_review=True),
        Example(
            "This container runtime has a double free.",
            "escape",
            "potential",
            needs_review=True,
            cvss="S:U/C:H/I:H/A:H",
        ),
    ],
)
GUEST_DEVICE = rule(
    "the flaw is in a device that guests drive",
    r"virtio\w*|vsock|vhost\w*|emulat\w+",
    examples=[
        Example("A buffer overflow in the vsock code.", "escape", "potential", cvss="S:U/C:H/I:H/A:H"),
        Example("Fix use-after-free in the vsock code.", "escape", "potential", needs_review=True),
    ],
)
FROM_LOCAL_USER = rule(
    "the attacker is a local user",
    r"local (?:users?|attackers?)",
    examples=[Example("Local users can gain privileges by attaching to the helper.", "other", needs_review=True)],
)
FROM_HYPERVISOR = rule(
    "the host attacks the guest",
    r"(?:malicious|untrusted|compromised|rogue) (?:hypervisor|vmm|host(?! user| os user| path| file))",
    examples=[
        Example("A malicious hypervisor can corrupt memory in a confidential guest.", "other", needs_review=True)
    ],
)
FROM_UNPRIVILEGED = rule(
    "the attacker is an unprivileged user",
    phrase("unprivileged|non root", some("guest|container|local"), r"users?(?! namespace)|process\w*"),
    examples=[Example("An unprivileged user can gain root.", "internal_escalation", cvss="S:U/C:H/I:H/A:H")],
)
WEB_FLAW = rule(
    "a flaw in a web interface",
    r"xss|csrf|cross site|html|javascript|open redirect",
    examples=[Example("Stored XSS in the console.", "other", needs_review=True, cvss="S:C/C:H/I:H/A:N")],
)
HEDGED = rule(
    "the outcome is not certain",
    HEDGE,
    examples=[
        Example("A heap overflow might let a guest run code on the host.", "escape", "potential"),
        Example("A heap overflow lets a guest run code on the host.", "escape"),
    ],
)
_ENGINE = r"runtime|daemon|engine|agent|shim|monitor|vmm|service|plugin|helper|kubelet"
_MISLED = rf"attacker\w*|malicious|crafted|untrusted|arbitrary|any (?:{FILE})|outside|wrong|instead|{LINK}"
ROUTINE = rule(
    "describes the engine's ordinary work",
    phrase(r"(?<!\S )the", 1, _ENGINE, rf"(?:writes|creates|removes|runs|executes)(?!.{{0,300}} (?:{_MISLED}) )"),
    examples=[
        Example(
            "The daemon creates a directory on the host for each pod. A long name crashes the daemon.",
            "host_dos",
            needs_review=True,
        ),
        Example("The daemon creates a directory on the host at a crafted path, and may crash.", "escape"),
    ],
)
# Looked for in what the advisory denies.
DENIES_ESCAPE = rule(
    "says that it is no escape",
    BREAK_OUT,
    phrase(r"affect\w*|impact\w*|compromis\w+|reach|cross\w*|leave", 4, "host|sandbox|isolation|boundary"),
    phrase("the host", 1, "(?:is|remains) (?:not|unaffected)"),
    examples=[Example("A user can gain root. This does not allow a container escape.", "internal_escalation")],
)
