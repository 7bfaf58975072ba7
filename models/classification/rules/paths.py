"""Mounts, links and paths that lead out of the sandbox. Advisories often give the mechanism and no outcome."""

from models.classification.phrases import Example, either, phrase, rule, some
from models.classification.vocabulary import BREAK_OUT, FILE, HOST, LINK, MOUNT, ON_HOST, OUTSIDE

REACHES_HOST = rule(
    "reaches the host's files",
    phrase(r"access\w*", 5, HOST, 1, either(FILE, "resources|devices?|volumes?|sockets?")),
    phrase(r"access\w*|open|reach", 2, FILE, either(ON_HOST, "outside")),
    phrase(FILE, "on|of|from", 1, HOST, 2, "accessible|reachable"),
    phrase(r"gain\w*|full|arbitrary|root", "access to", some("the"), HOST),
    phrase("arbitrary|full", HOST, either("access", FILE)),
    phrase("any|arbitrary", HOST, "devices?"),
    phrase(HOST, 1, some("being|become|becomes|is|are"), "accessible"),
    phrase(HOST, FILE, "access"),
    phrase("any|arbitrary", FILE, "on the system"),
    phrase("modify|change|alter", HOST),
    phrase(BREAK_OUT, some("from"), 4, either(FILE, "root|rootfs|chroot|tree")),
    examples=[
        Example("An image gains access to the host filesystem.", "escape", cvss="S:C/C:H/I:H/A:H"),
        Example(
            "An image gains access to the host filesystem.", "host_leak", needs_review=True, cvss="S:C/C:H/I:N/A:N"
        ),
        Example("A claim can get access to the node's volume.", "escape", needs_review=True),
    ],
)
EXPOSES_HOST = rule(
    "exposes the host's directories",
    # Exposed data can only be read, but an exposed directory can usually be written too.
    phrase(r"expos\w+", 3, HOST, "director(?:y|ies)|folders?|paths?|file ?systems?"),
    examples=[
        Example("A pod can expose any host directory to itself.", "escape", needs_review=True),
        Example("A pod can expose any host directory to itself.", "host_leak", cvss="S:C/C:H/I:N/A:N"),
    ],
)
_HOSTILE = r"attacker (?:controlled|chosen|supplied)|arbitrary|unintended|unexpected|malicious|crafted"
TRAVERSES_PATH = rule(
    "follows a hostile path",
    r"(?:path|directory) traversals?|(?:zip|tar) ?slip|dot dot",
    phrase(LINK, r"attacks?|races?|exchange|swap\w*|traversal|following"),
    phrase(r"follow\w*|dereferenc\w+|travers\w+|resolv\w+", 3, LINK),
    phrase(LINK, 3, "(?:is|are|be) (?:followed|dereferenced)"),
    phrase(r"swap\w*|replac\w+", 5, "with|for|by", 1, LINK),
    phrase(either(_HOSTILE, "via|via a|through a"), LINK),
    phrase(r"redirect\w*", 4, _HOSTILE, 1, FILE),
    phrase(r"redirect\w*", 2, either(MOUNT, "writes?")),
    phrase(_HOSTILE, 1, FILE, MOUNT),
    phrase(MOUNT, 1, _HOSTILE, 1, FILE),
    examples=[
        Example("The layer's name allows path traversal.", "escape", needs_review=True),
        Example("Setup follows a symlink that the image put at /dev.", "escape", needs_review=True),
        Example("A workload can swap the target for a symbolic link.", "escape", needs_review=True),
        Example("A volume's name may contain ../ segments.", "escape", needs_review=True),
        Example("Console setup can redirect a bind mount.", "escape", cvss="S:C/C:N/I:H/A:N"),
    ],
)
MISHANDLES_LINK = rule(
    "mishandles a link",
    # The engine resolves a sandbox's links on the host, so the text need not say where one leads.
    LINK,
    r"link (?:following|resolution)",
    examples=[
        Example("A jailed process can plant a symlink that the helper later opens.", "escape", needs_review=True),
        Example("The copy command is open to link following.", "escape", needs_review=True),
        Example("A loop of symlinks makes the runtime hang.", "other", needs_review=True),
    ],
)
# These two count only together. Either alone is ordinary talk about a runtime.
USES_MOUNT_OR_PATH = rule(
    "involves a mount or path",
    MOUNT,
    r"mountpoints?|mask\w*|volumes?|shared (?:folders?|director(?:y|ies))",
    r"sub ?paths?|paths?|working directory|cwd|(?:file|directory) descriptors?",
    examples=[
        Example("A volume's subpath may end up on the host.", "escape", needs_review=True),
        Example("The defaults come from a file on the host.", "other", needs_review=True),
    ],
)
LIES_OUTSIDE = rule(
    "names files outside the sandbox",
    phrase(HOST, some("side|root|system|own"), either(FILE, "root|procfs|mount namespace")),
    phrase(FILE, "on|of|from|in", some("the|a|underlying"), HOST),
    phrase(r"point\w*|resolv\w+|lead\w*|land\w*|ends? up", 2, either(ON_HOST, "outside")),
    phrase(either(FILE, MOUNT), 2, "outside"),
    phrase("outside", 4, either(FILE, "root|volume|bundle|share")),
    OUTSIDE,
    phrase(r"propagat\w+", 2, HOST),
    # The kernel's controls are the host's, wherever they are mounted.
    r"/proc/sys\S*|core_pattern|release_agent",
    examples=[
        Example("The working directory can lie in the host's root filesystem.", "escape", needs_review=True),
        Example("A link in a shared volume can point outside it.", "escape", needs_review=True),
        Example("The mask over /proc/sysrq-trigger can be lifted.", "escape", needs_review=True),
        Example("Mounts made in a pod propagate to the host.", "escape", needs_review=True),
        Example("A volume is listed twice.", "other", needs_review=True),
    ],
)
