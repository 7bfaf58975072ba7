"""The words that advisories use for places, actors and acts. Hyphens and slashes have become spaces."""

from models.classification.phrases import either, phrase, some

# Places

SANDBOX = r"sandbox(?:es)?|containers?|guests?|(?:micro ?)?vms?|virtual machines?|jails?|pods?|domains?"
BOUNDARY = rf"{SANDBOX}|confinement|isolation|chroot|rootfs|root file ?system"
# The host-side process that serves a sandbox.
MONITOR = (
    r"hypervisor|vmm|virtual machine monitor|sentry|gofer|device model"
    r"|(?:vmx|qemu|bhyve|firecracker|emulator|runtime|daemon|shim) process"
)
# A "host controller" is an emulated device, and a node can be one of a tree.
NO_MACHINE = r"controller|bus|header|name(?!space)|field"
_HOST_WORD = rf"hosts?(?! (?:{NO_MACHINE}))|(?<!device )(?<!root )(?<!xenstore )(?<!numa )nodes?|dom0|l0"
HOST = either(_HOST_WORD, "underlying (?:system|os|operating system|machine|server)", MONITOR)
# What all sandboxes share. The process that serves one of them is left out: its crash stops only that one.
MACHINE = rf"(?:{_HOST_WORD}|hypervisor|xen|(?<!guest )system|daemon|physical cpus?)(?! qemu| process| runtime)"
PEER = rf"(?:other|another|neighbou?r\w*|co \w+|sibling|adjacent|subsequent) (?:\w+ )?(?:{SANDBOX}|tenants?)"

_AT = r"on|onto|in|into|inside|within|of|to|over|as|at|against"
ON_HOST = phrase(_AT, 3, HOST)
OUTSIDE = phrase("outside|out of|beyond", 3, BOUNDARY)
PAST_THE_BOUNDARY = either(ON_HOST, OUTSIDE)
INSIDE = (
    r"(?:in|inside|within|on)(?: of)? (?:(?:the|a|an|that|said|its|their|same|own|target|\w+ guest) ){0,3}"
    rf"(?:{SANDBOX})(?! (?:host|monitor|vmx|process|runtime|engine|manager|image))"
)

# Things

FILE = (
    r"files?|file ?systems?|director(?:y|ies)|folders?|paths?|binar(?:y|ies)|executables?|locations?"
    r"|inodes?|symlinks?|hierarchy|disks?|/\S+"
)
LINK = r"sym ?links?|symlinked|(?:symbolic|hard|magic) ?links?|junctions?"
MOUNT = r"(?:re|un|bind)?mount(?:s|ed|ing)?"
KERNEL_SETTING = r"sysctls?|kernel (?:parameters?|settings?|options?|tunables?)"
DATA = r"informations?|info|data|contents?|bytes|heap|stack|pointers?|addresses"
SECRET = r"secrets?|credentials?|tokens?|passwords?|keys?|environment variables"
IDENTIFIER = r"identifiers?|seeds?|ports?|ip address(?:es)?|sequence numbers?|ids?|random \w+|layout"
RESOURCE = r"memory|cpus?|disk|resources?|descriptors?|storage|space|file ?systems?|ram|inodes|pids"
PRIVILEGE = r"privileges?|capabilit(?:y|ies)|root|control|permissions|rights"
OUT_OF_BOUNDS = r"out of bounds?|oob|out of range"
LAYER = r"apparmor|selinux|seccomp|lsm|landlock|secure boot|no_new_privs"

# Acts

PASSIVE = some("to|can|could|may|might|be|is|are|being|read|and|or")
BREAK_OUT = r"(?:escap(?:e|es|ed|ing)|break ?outs?|break(?:s|ing)? out)(?! sequence| char)"
RUN_CODE = (
    r"(?:execut(?:e|es|ed|ing)|execution of|run|runs|running|inject\w*) (?:\S+ ){0,3}?"
    r"(?:code|commands?|binaries|programs?|payloads?|scripts?|hooks?)"
    r"|(?:code|command) (?:execution|injection)|rce|arbitrary actions?"
    r"|(?:code|commands?|binar(?:y|ies)|process(?:es)?) (?:\S+ ){0,2}?(?:be|is|are|being) (?:run|executed)"
)
WRITE = (
    r"(?:(?:over)?writ(?:e|es|ing|ten|able|eable)|modif(?:y|ies|ied|ying|ications?)|tamper\w*|alter(?:s|ing)?"
    r"|creat(?:e|es|ed|ing|ion)|delet\w+|remov(?:e|es|ed|ing|al)|renam\w+|truncat\w+|replac(?:e|es|ed|ing)"
    r"|clobber\w*|chang(?:e|es|ed|ing)|corrupt(?:s|ing)?|chown\w*|chmod\w*|relabel\w*|unlink\w*|plant|integrity)"
    r"(?: (?:or|and) read)?"
)
READ = (
    r"read|reads|reading|readable|leak\w*|disclos\w+|expos(?:e|es|ed|ing|ure)|reveal\w*|exfiltrat\w+"
    r"|obtain\w*|steal\w*|infer|learn|view|retrieve|dump|enumerate"
)
GAIN = r"gain\w*|obtain\w*|escalat\w+|elevat\w+|acquir\w+|achiev\w+|rais(?:e|ing)|increas\w+|get"
ESCALATE = either(phrase(GAIN, 3, PRIVILEGE), r"privileges? (?:escalations?|elevation)|privesc")
TAKE_DOWN = (
    r"crash\w*|panic\w*|hang\w*|freez\w+|deadlock\w*|lock ?ups?|(?:denial|deny) of services?|d?dos"
    r"|unresponsive|abort\w*|reboot|kill\w*|outage|(?:bring|take)s? down|starv\w+"
)
EXHAUST = r"exhaust\w*|consum\w+|deplet\w+|occupy\w*|fill\w*|us(?:e|es|ing) up|starv\w+|oom"
HEDGE = r"potential(?:ly)?|possibl[ey]|may|might|could|theoretical(?:ly)?|likely|ruled out|requires?"
