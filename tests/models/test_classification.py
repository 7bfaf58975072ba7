"""Every advisory here is invented. The gates on real records run through the real parsers, elsewhere."""

import json
import pkgutil
import re
import runpy
from collections.abc import Sequence
from importlib import import_module
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.classification import Classification, classify, combine, preconditions, rules
from models.classification.phrases import Rule


def cvss3(scope: str, impacts: str) -> str:
    return f"CVSS:3.1/AV:L/AC:L/PR:L/UI:N/S:{scope}/C:{impacts[0]}/I:{impacts[1]}/A:{impacts[2]}"


def read(text: str, cwes: Sequence[str] = (), vector: str = "") -> Classification:
    return classify("", text, cwes, [vector])


RULES = {
    name: value
    for module in pkgutil.iter_modules(rules.__path__, f"{rules.__name__}.")
    for name, value in vars(import_module(module.name)).items()
    if isinstance(value, Rule)
}


def answers(rule):
    results = (read(example.text, vector=example.cvss) for example in rule.examples)
    return [(result.flaw_class, result.qualifier, result.needs_review) for result in results]


@pytest.mark.parametrize("name", RULES)
def test_a_rule_s_examples_get_their_class_and_need_the_rule(name, monkeypatch):
    rule = RULES[name]
    stated = [(example.flaw_class, example.qualifier, example.needs_review) for example in rule.examples]
    assert answers(rule) == stated
    monkeypatch.setitem(vars(rule), "pattern", re.compile("(?!)"))
    assert answers(rule) != stated


SENTENCES = {
    "escape": [
        "Unpacking a layer writes files outside of the rootfs.",
        "An attacker who can run code in the container can write to arbitrary files.",
        "By running a crafted program in the guest, its administrator can elevate privileges.",
        "The runtime does not check the link, allowing a container escape.",
        "The filter does not prevent a guest from writing to host files.",
        "The helper doesn't drop capabilities, so a workload can execute code on the host.",
        "This cannot be used to read host files, but it can overwrite host binaries.",
        "The mask is intended to prevent this, but a workload can still escape the sandbox.",
        "A guest can read or modify host files.",
        "A hard link in a layer can refer to any file of the machine.",
        "A junction in a container lets its user get at the C: drive.",
        "A guest can create a symbolic link in the shared folder, and so reach the rest of the server's disk.",
        "A workload can start processes in the host's namespaces.",
        "An annotation passes any host device to the container.",
        "It provides the attacker with write access to the host filesystem, and can be done remotely.",
        "A guest can gain root inside the VM and then run code on the host.",
    ],
    "host_leak": [
        "The device leaks uninitialised hypervisor memory to the guest.",
        "An image leads to an arbitrary file read on the host.",
        "A guest can rewrite its disk header to read host files.",
        "A workload can read host files but cannot modify host files.",
        "The guest cannot write to, delete or create files on the host; it can read host memory.",
        "A guest reads VMM memory. It could be used in conjunction with other bugs to run code on the host.",
        "A guest can read hypervisor memory. Code execution on the host is not possible.",
    ],
    "host_dos": [
        "A guest can crash the host.",
        "A guest can write to a register to hang the hypervisor.",
        "An attacker who can execute code in a VM can crash the host.",
        "A guest can crash the host. There is no evidence of code execution.",
    ],
    "peer_dos": [
        "A flood of requests causes neighbouring VMs to hang.",
    ],
    "internal_escalation": [
        "AppArmor can be bypassed when /proc is a symlink.",
        "A process can overwrite the memory of its siblings (but not escape the sandbox).",
        "A user achieves code execution as root in the VM. The host is not affected.",
        "A heap overflow in the guest kernel lets a user gain root in the guest.",
    ],
    "other": [
        "A guest can crash the QEMU process on the host.",
        "An attacker can modify the Host header to poison the cache.",
        "A crafted symlink in an image makes the runtime loop forever.",
        "The daemon keeps its state in a directory on the host. A malformed volume name makes it panic.",
        "The log prints terminal escape sequences from the container.",
        "The dashboard does not escape container names, which leads to XSS.",
        "A file called hw/usb/host-write.c hits an assertion.",
        "A user with write access to a directory on the host can crash the sandbox.",
    ],
}


@pytest.mark.parametrize(("expected", "text"), [(name, text) for name, texts in SENTENCES.items() for text in texts])
def test_class_from_text_alone(expected: str, text: str) -> None:
    assert read(text).flaw_class == expected


@pytest.mark.parametrize(
    ("text", "qualifier"),
    [
        ("A use-after-free in the guest's block device.", "potential"),
        ("A guest may modify VMM process memory.", "potential"),
        ("A heap overflow might let a guest run code on the host.", "potential"),
        ("A heap overflow lets a guest run code on the host.", None),
        ("An image can create empty files on the host.", "limited"),
        ("An image can create empty files on the host, and so escape the container.", None),
        ("An image might overwrite files on the host.", None),
    ],
)
def test_qualifier(text: str, qualifier: str | None) -> None:
    result = read(text)
    assert (result.flaw_class, result.qualifier, result.needs_review) == ("escape", qualifier, False)


@pytest.mark.parametrize(
    ("text", "cwes", "vector", "expected", "review"),
    [
        ("", [], "", "other", True),
        ("A bug in the guest's queue.", ["CWE-787"], "", "escape", False),
        ("A bug in the queue.", ["CWE-787"], "", "escape", True),
        ("A bug in the queue.", ["CWE-59"], "", "escape", True),
        ("A bug in the queue.", ["CWE-59"], cvss3("U", "NNH"), "other", True),
        ("In setuid mode the caller can control the helper.", ["CWE-269"], "", "other", True),
        ("A bug in the queue.", [], cvss3("C", "HHH"), "escape", True),
        ("A bug in the queue.", [], "CVSS:4.0/AV:L/VC:N/VI:N/VA:N/SC:H/SI:H/SA:H", "escape", True),
        ("A bug in the queue.", ["CWE-22"], "AV:L/AC:L/Au:N/C:C/I:C/A:C", "escape", True),
        ("A bug in the queue.", [], "S:C/I:H/not a vector", "other", True),
        ("A buffer overflow crashes the VM.", [], cvss3("U", "NNH"), "escape", True),
        ("A null pointer crashes the VM.", ["CWE-787"], cvss3("U", "NNH"), "other", False),
        ("A use-after-free discloses information.", ["CWE-416"], cvss3("C", "HNN"), "host_leak", False),
        ("An image gains access to the host filesystem.", [], cvss3("C", "HHH"), "escape", False),
        ("An image gains access to the host filesystem.", [], cvss3("C", "HNN"), "host_leak", True),
        ("A guest can read host files.", [], cvss3("C", "HHN"), "host_leak", False),
        ("A guest can leak host memory until it is out of memory.", [], cvss3("C", "NNH"), "host_dos", True),
        ("A pod can write files on the host and exhaust its disk.", [], cvss3("U", "NNH"), "host_dos", True),
        ("An unprivileged user can gain root.", [], cvss3("U", "HHH"), "internal_escalation", False),
        ("Privilege escalation.", [], "", "internal_escalation", True),
        ("Stored XSS in the console.", ["CWE-79"], cvss3("C", "HHN"), "other", True),
    ],
)
def test_cwe_and_cvss_as_evidence(text: str, cwes: list[str], vector: str, expected: str, review: bool) -> None:
    result = read(text, cwes, vector)
    assert (result.flaw_class, result.needs_review) == (expected, review)


def test_a_title_is_enough() -> None:
    assert classify("Host File Overwrite in the Launcher", "", [], []).flaw_class == "escape"


def test_remedies_and_code_are_not_outcomes() -> None:
    text = (
        "### Impact\nA guest can crash\nthe host.\n\n```\necho container escape\n```\n"
        "### Workarounds\nA filter also stops any sandbox escape.\n"
    )
    assert read(text).flaw_class == "host_dos"
    assert read(text + "### Details\nIt can write to host files.").flaw_class == "escape"


def test_reasons_never_quote_the_record() -> None:
    result = classify("Zebra container escape", "A zebra overflows a buffer.", ["CWE-787", "zebra"], ["zebra"])
    assert result.reasons
    assert "zebra" not in " ".join(result.reasons).lower()


@settings(deadline=None, max_examples=50)
@given(st.text(), st.text(), st.lists(st.text()), st.lists(st.text()))
def test_any_input_gets_an_answer(title: str, text: str, cwes: list[str], vectors: list[str]) -> None:
    assert classify(title, text, cwes, vectors).reasons


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        " ",
        "#",
        "*",
        ".",
        "/a-",
        "not ",
        "write files on ",
        "execute code in ",
        "user with ",
        ", ",
        "a is impossible ",
    ],
)
def test_long_repetitive_text_is_read_like_short(unit: str) -> None:
    short, long = unit * 10, unit * (60_000 // len(unit))
    assert classify(long, long, [], []).flaw_class == classify(short, short, [], []).flaw_class
    assert len(preconditions(long)) <= 1


ESCAPE = read("A container escape.")
WEAK_ESCAPE = read("Command injection.")
LEAK = read("A guest can read host files.")
WEAK_LEAK = read("Information disclosure.")
SILENT = read("A race condition.")


@pytest.mark.parametrize(
    ("parts", "expected", "review"),
    [
        ([], "other", True),
        ([SILENT, SILENT], "other", True),
        ([ESCAPE, WEAK_LEAK, SILENT], "escape", False),
        ([ESCAPE, LEAK], "escape", True),
        ([WEAK_ESCAPE, LEAK], "host_leak", True),
        ([WEAK_ESCAPE, WEAK_LEAK], "escape", True),
    ],
)
def test_combine_in_any_order(parts: list[Classification], expected: str, review: bool) -> None:
    (result,) = {combine(iter(order)) for order in permutations(parts)}
    assert (result.flaw_class, result.needs_review) == (expected, review)


def test_a_qualifier_survives_a_terse_record_but_not_a_full_escape() -> None:
    narrow = read("An image can create empty files on the host.")
    assert combine([narrow, read("Creates files on the host")]).qualifier == "limited"
    assert combine([narrow, ESCAPE]).qualifier is None


def test_preconditions_are_whole_sentences() -> None:
    text = (
        "A guest can crash the host. An attacker must control\nthe kernel, e.g. through a module. "
        "It is not exploitable under Podman. Users must upgrade.\n\n### Patches\nThe fix requires a restart."
    )
    assert preconditions(text) == (
        "An attacker must control the kernel, e.g. through a module.",
        "It is not exploitable under Podman.",
    )


def test_preconditions_are_few() -> None:
    assert preconditions("") == ()
    assert len(preconditions(" ".join(f"It requires option {n}." for n in range(20)))) == 4


def test_the_benchmark_scores_the_records_at_hand_and_names_the_rest(tmp_path, monkeypatch, capsys):
    main = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/classification.py"))["main"]
    labels = "id,label\nGO-2030-0001,escape\nGO-2030-0002,escape\nGO-2030-0003,no_escape\n"
    (tmp_path / "invented.csv").write_text(labels)
    for vuln, text in {"GO-2030-0001": "A container escape.", "GO-2030-0002": "A guest can crash the host."}.items():
        record = {"id": vuln, "modified": "2026-01-01T00:00:00Z", "details": text, "affected": []}
        (tmp_path / f"{vuln}.json").write_text(json.dumps(record))
    monkeypatch.setitem(main.__globals__, "LABELS", tmp_path)
    monkeypatch.setattr("sys.argv", ["classification.py", str(tmp_path)])
    assert main() == 3
    assert capsys.readouterr().out.splitlines() == [
        "invented: 3 labels, 1 records not found",
        "  right on escape or not: 1 of 2",
        "  escapes found: 1 of 2",
        "  escapes missed and not marked for review: 1",
        "  for review: 0",
        "  wrong: GO-2030-0002 is labelled escape, and read as host_dos",
        "  not found: GO-2030-0003",
    ]
