"""Weighs one record's evidence. Readings are tried in order, and the first that applies is the answer."""

from collections.abc import Sequence
from dataclasses import replace

from models.classification import scores
from models.classification.evidence import Evidence, Reasons
from models.classification.result import NO_EVIDENCE, Classification
from models.classification.rules import context, escapes, inside, leaks, memory, outages, paths, unplaced
from models.classification.scores import HIGH, LOW

_HIGH_INTEGRITY = "CVSS: high integrity impact"
_CHANGES_TO_THE_HOST = (escapes.WRITES_HOST, escapes.MOUNTS_HOST, escapes.CONFIGURES_HOST)


def classify(title: str, description: str, cwes: Sequence[str], vectors: Sequence[str]) -> Classification:
    """The class of one record. Any argument may be empty."""
    record = Evidence(title, description, cwes, vectors)
    readings = (
        _against_the_guest,
        _stated_escape,
        _confined,
        _memory_corruption,
        _implied_escape,
        _stated_leak,
        _path_leads_outside,
        _scored_escape,
        _between_host_users,
        _escalation,
        _leak,
        _denial_of_service,
        _weakness_alone,
    )
    return next(filter(None, (reading(record) for reading in readings)), NO_EVIDENCE)


def _against_the_guest(record: Evidence) -> Classification | None:
    """An attack by the host on a confidential guest is no sandbox escape."""
    attacker = record.mentions(context.FROM_HYPERVISOR)
    if not attacker or record.says(escapes.LEAVES_SANDBOX, escapes.RUNS_ON_HOST):
        return None
    return Classification("other", None, True, attacker)


def _stated_escape(record: Evidence) -> Classification | None:
    """The text says what the attacker does, and that it happens on the host."""
    full = record.says(*escapes.FULL_ESCAPES)
    stated = full + record.says(*_CHANGES_TO_THE_HOST)
    if not stated or (stated == (escapes.CONTROLS_HOST.reason,) and _only_from_host(record)):
        return None
    is_routine = not record.says_flatly(*escapes.FULL_ESCAPES, *_CHANGES_TO_THE_HOST, hedge=context.ROUTINE)
    if is_routine and not _understated(record) and (harm := _leak(record) or _denial_of_service(record)):
        return replace(harm, needs_review=True, reasons=(*harm.reasons, context.ROUTINE.reason))
    against = record.denies(context.DENIES_ESCAPE) if full else ()
    if record.scores.rules_out_writing:
        against += ("CVSS: no integrity impact",)
        # Authors also say "escape" of a read, and "write" of filling a disk.
        milder = _stated_leak(record) or (None if full else _leak(record) or _denial_of_service(record))
        if milder and not record.says(escapes.RUNS_ON_HOST, escapes.CONTROLS_HOST):
            return replace(milder, needs_review=True, reasons=milder.reasons + stated + against)
    if _only_from_host(record) and not record.says(escapes.LEAVES_SANDBOX):
        against += (context.FROM_HOST.reason,)
    corruption = record.says(memory.CORRUPTS_MEMORY) + record.has_cwe(scores.MEMORY_WRITE_CWES)
    if corruption and not record.says_flatly(*escapes.FULL_ESCAPES, hedge=context.HEDGED):
        return Classification("escape", "potential", bool(against), stated + corruption + against)
    if not full and (narrow := _narrowness(record)):
        return Classification("escape", "limited", bool(against), stated + narrow + against)
    return Classification("escape", None, bool(against), stated + against)


def _confined(record: Evidence) -> Classification | None:
    """The text puts the gain inside the sandbox, or rules an escape out."""
    gain = record.says(inside.ESCALATES_INSIDE, inside.CORRUPTS_GUEST)
    corruption = record.says(memory.CORRUPTS_MEMORY)
    if denial := record.denies(context.DENIES_ESCAPE):
        gain = gain or record.says(unplaced.ESCALATES, unplaced.RUNS_CODE) + corruption
    elif record.says(unplaced.WRITES_FILES, paths.REACHES_HOST, memory.WRITES_HOST_MEMORY):
        return None
    elif not corruption and not record.has_cwe(scores.MEMORY_WRITE_CWES | scores.MEMORY_MISUSE_CWES):
        gain += record.says(inside.RUNS_INSIDE)
    if not gain:
        return None
    if worse := _stated_leak(record) or _host_dos(record):
        return worse
    # "In the guest" may be where the attack starts rather than where it ends.
    doubt = () if denial else corruption + _crossing(record)
    return Classification("internal_escalation", None, bool(doubt), gain + denial + doubt)


def _memory_corruption(record: Evidence) -> Classification | None:
    """Counts even where the advisory speaks only of a crash: that is often just what was demonstrated."""
    stated = record.says(memory.CORRUPTS_MEMORY, memory.WRITES_HOST_MEMORY)
    listed = record.has_cwe(scores.MEMORY_WRITE_CWES)
    if not stated and not listed:
        return _memory_misuse(record)
    if record.scores.only_reading and record.says(leaks.DISCLOSES, leaks.READS_HOST):
        return None
    if not stated and record.scores.anywhere.integrity < HIGH and _reads_or_stops(record):
        return None
    if not stated and record.denies(context.DENIES_ESCAPE, memory.CORRUPTS_MEMORY):
        return None
    slight = record.scores.scored and record.scores.anywhere.integrity < HIGH
    against = record.mentions(context.FROM_HOST) + (("CVSS: little or no integrity impact",) if slight else ())
    if not _sandbox_reaches_it(record):
        against += ("no attacker in the sandbox is named",)
    return Classification("escape", "potential", bool(against), stated + listed + against)


def _memory_misuse(record: Evidence) -> Classification | None:
    """A bad access that the record calls neither a read nor a write. A score can tell which."""
    stated = record.says(memory.MISUSES_MEMORY)
    misuse = stated + record.has_cwe(scores.MEMORY_MISUSE_CWES)
    if not misuse or _reads_or_stops(record):
        return None
    if record.scores.anywhere.integrity == HIGH:
        return Classification("escape", "potential", True, (*misuse, _HIGH_INTEGRITY))
    if stated and not record.scores.scored and not record.says(leaks.DISCLOSES, leaks.READS_HOST):
        return Classification("escape", "potential", True, misuse)
    return None


def _implied_escape(record: Evidence) -> Classification | None:
    """The text does not say where the harm is done. The attacker owns the sandbox already, so assume the host."""
    if record.denies(context.DENIES_ESCAPE) or _only_from_host(record):
        return None
    acts = record.says(unplaced.RUNS_CODE, unplaced.TAKES_OVER, unplaced.WRITES_FILES, unplaced.TYPES_INTO_TERMINAL)
    if not record.scores.rules_out_writing:
        acts += record.says(unplaced.WRITES_READ_ONLY, paths.EXPOSES_HOST)
        acts += () if _only_stops(record) else record.says(unplaced.RUNS_UNCONFINED)
        acts += _reach(record) + _guest_gains_privilege(record)
    if not acts:
        return None
    crossing = _crossing(record)
    return Classification("escape", None, not crossing, acts + crossing)


def _stated_leak(record: Evidence) -> Classification | None:
    reasons = record.says(leaks.READS_HOST, leaks.REVEALS_IDENTIFIERS)
    if not reasons and record.scores.only_reading and (reach := record.says(paths.REACHES_HOST)):
        # Only the score says that this access cannot write.
        return Classification("host_leak", None, True, (*reach, "CVSS: no integrity impact"))
    # "Leaks host memory" also describes memory that is never freed.
    if not reasons or (record.scores.scored and not record.scores.anywhere.confidentiality):
        return None
    if not record.scores.scored and record.says(outages.STARVES_HOST):
        return None
    return Classification("host_leak", None, False, reasons)


def _path_leads_outside(record: Evidence) -> Classification | None:
    """A link, or a mount or path together with the host's files, in words that no narrower rule knows."""
    link = () if record.says(inside.WEAKENS_CONFINEMENT) else record.says(paths.MISHANDLES_LINK)
    way, target = record.says(paths.USES_MOUNT_OR_PATH), record.says(paths.LIES_OUTSIDE)
    if not (link or (way and target)) or record.denies(context.DENIES_ESCAPE) or _only_from_host(record):
        return None
    if record.scores.rules_out_writing or _only_reads(record) or record.says(outages.STARVES_HOST):
        return None
    if _only_stops(record):
        return None
    return Classification("escape", None, True, (link or way) + target + _crossing(record))


def _scored_escape(record: Evidence) -> Classification | None:
    """The text names no way out, but the scores describe one."""
    if record.denies(context.DENIES_ESCAPE) or record.says(context.WEB_FLAW) or _only_from_host(record):
        return None
    kind = record.has_cwe(scores.PATH_CWES | scores.INJECTION_CWES) + record.says(unplaced.UNSPECIFIED)
    if crossing := _crossing(record):
        return Classification("escape", None, True, crossing + kind)
    if kind and record.scores.anywhere.integrity == HIGH:
        return Classification("escape", None, True, (*kind, _HIGH_INTEGRITY))
    if (path := record.has_cwe(scores.PATH_CWES)) and not record.scores.rules_out_writing and not _only_reads(record):
        return Classification("escape", None, True, path)
    return None


def _between_host_users(record: Evidence) -> Classification | None:
    """An attacker who was never in the sandbox does not escape from it."""
    gain = record.says(unplaced.ESCALATES, unplaced.RUNS_CODE) + record.has_cwe(scores.PRIVILEGE_CWES)
    local = record.mentions(context.FROM_LOCAL_USER) and not record.mentions(context.NAMES_SANDBOX)
    if gain and (_only_from_host(record) or local):
        return Classification("other", None, True, (*gain, context.FROM_HOST.reason))
    return None


def _escalation(record: Evidence) -> Classification | None:
    if layer := record.says(inside.WEAKENS_CONFINEMENT):
        return Classification("internal_escalation", None, False, layer)
    gain = record.says(unplaced.ESCALATES, unplaced.RUNS_CODE)
    if not gain:
        return None
    # The text does not say where the privilege holds. Decide by the attacker's access and the CVSS scope.
    if record.scores.scored and not record.scores.beyond.integrity and record.mentions(context.FROM_UNPRIVILEGED):
        reasons = (*gain, context.FROM_UNPRIVILEGED.reason, "CVSS: no integrity impact across a boundary")
        return Classification("internal_escalation", None, False, reasons)
    return Classification("internal_escalation", None, True, gain)


def _leak(record: Evidence) -> Classification | None:
    """A disclosure that does not say whose data it is."""
    reasons = record.says(leaks.DISCLOSES)
    if not reasons or (record.scores.scored and not record.scores.anywhere.confidentiality):
        return None
    if record.scores.rules_out_writing and record.scores.beyond.confidentiality:
        return Classification("host_leak", None, False, (*reasons, "CVSS: disclosure across a boundary"))
    return Classification("host_leak", None, True, reasons)


def _denial_of_service(record: Evidence) -> Classification | None:
    if stated := _host_dos(record):
        return stated
    if peers := record.says(outages.STOPS_PEERS):
        return Classification("peer_dos", None, _understated(record), peers)
    if exhausts := record.says(outages.EXHAUSTS):
        return Classification("host_dos", None, True, exhausts)
    if own := record.says(outages.STOPS_ITSELF):
        return Classification("other", None, _understated(record), own)
    if not (stops := record.says(outages.STOPS, memory.FAULTS)):
        return None
    if record.scores.beyond.availability:
        return Classification("host_dos", None, True, (*stops, "CVSS: outage across a boundary"))
    return Classification("other", None, not record.scores.rules_out_writing, stops)


def _host_dos(record: Evidence) -> Classification | None:
    reasons = record.says(outages.STOPS_HOST, outages.STARVES_HOST)
    return Classification("host_dos", None, _understated(record), reasons) if reasons else None


def _weakness_alone(record: Evidence) -> Classification | None:
    """The text names no outcome that the rules know."""
    if known := record.says(context.WEB_FLAW) + record.denies(context.DENIES_ESCAPE):
        return Classification("other", None, _understated(record), known)
    if over_reads := record.says(memory.OVER_READS):
        unread = record.scores.scored and not record.scores.anywhere.confidentiality
        return Classification("other" if unread else "host_leak", None, True, over_reads)
    if listed := record.has_cwe(scores.PRIVILEGE_CWES):
        return Classification("internal_escalation", None, True, listed)
    if listed := record.has_cwe(scores.EXHAUSTION_CWES):
        return Classification("host_dos", None, True, listed)
    if listed := record.has_cwe(scores.CRASH_CWES):
        return Classification("other", None, True, listed)
    if record.scores.only_reading:
        return Classification("host_leak", None, True, ("CVSS: mainly a loss of confidentiality",))
    if not record.scores.scored and (listed := record.has_cwe(scores.LEAK_CWES)):
        return Classification("host_leak", None, True, listed)
    return None


def _reach(record: Evidence) -> Reasons:
    """Reaching a file is not yet writing to it, so a text that goes on to say "read" describes a leak."""
    if _only_reads(record):
        return ()
    return record.says(paths.REACHES_HOST) + (() if _only_stops(record) else record.says(paths.TRAVERSES_PATH))


def _only_stops(record: Evidence) -> bool:
    """The one harm that the text names is an outage, and no score suggests a write."""
    worse = record.says(unplaced.WRITES, unplaced.ESCALATES, unplaced.RUNS_CODE, unplaced.UNSPECIFIED)
    return not (worse or record.scores.anywhere.integrity) and _denial_of_service(record) is not None


def _only_reads(record: Evidence) -> bool:
    return bool(record.says(leaks.READS_HOST) or (record.says(leaks.DISCLOSES) and not _understated(record)))


def _sandbox_reaches_it(record: Evidence) -> bool:
    """Whether anything ties a memory bug to the sandbox. It could as well be in the engine's option parser."""
    if record.mentions(context.FROM_GUEST):
        return True
    supported = record.mentions(context.NAMES_SANDBOX) or record.scores.anywhere.integrity == HIGH
    return bool(record.mentions(context.GUEST_DEVICE) and supported)


def _guest_gains_privilege(record: Evidence) -> Reasons:
    """Privileges that a guest's administrator gains must be on the host. An ordinary user's may be in the guest."""
    gain, guest = record.says(unplaced.ESCALATES), record.mentions(context.FROM_GUEST)
    if not gain or not guest:
        return ()
    stays_inside = record.mentions(context.FROM_UNPRIVILEGED) or record.says(inside.CRASHES_GUEST)
    return () if stays_inside and not record.says(outages.STOPS_HOST) else gain + guest


def _reads_or_stops(record: Evidence) -> Reasons:
    return record.says(memory.OVER_READS, memory.FAULTS)


def _narrowness(record: Evidence) -> Reasons:
    slight = record.scores.anywhere.integrity == LOW and not record.says(unplaced.WRITES_FILES, escapes.MOUNTS_HOST)
    return record.says(escapes.NARROW_WRITE) + (("CVSS: low integrity impact",) if slight else ())


def _crossing(record: Evidence) -> Reasons:
    return (f"{_HIGH_INTEGRITY} across a boundary",) if record.scores.beyond.integrity == HIGH else ()


def _only_from_host(record: Evidence) -> bool:
    return bool(record.mentions(context.FROM_HOST)) and not record.mentions(context.FROM_GUEST)


def _understated(record: Evidence) -> bool:
    """Whether the scorer saw a write that a harmless-sounding text does not explain."""
    return record.scores.anywhere.integrity == HIGH
