import pytest

from connectors.advisories.records import parse_record
from models.advisories.workarounds import CUT_NOTICE, MOST_CHARACTERS, workarounds
from tests.support.records import cve_record, nvd_record, repository_advisory

TEMPLATE = "_Is there a way for users to fix or remediate the vulnerability without upgrading?_"


def found_in(*records):
    return workarounds([parse_record(record) for record in records])


def advisory(section, heading="### Workarounds"):
    return repository_advisory(description=f"### Impact\nBad.\n\n{heading}\n{section}\n\n### References\nA paper.")


def with_field(*texts):
    record = cve_record()
    record["containers"]["cna"]["workarounds"] = [{"lang": "en", "value": text} for text in texts]
    return record


@pytest.mark.parametrize(
    "heading",
    ["### Workarounds", "## Mitigation ##", "**Workaround:**", "Mitigations\n---", "### Possible work-arounds"],
)
def test_a_section_is_quoted_under_any_usual_heading(heading):
    text = f"Bad.\r\n\r\n{heading}\r\nTurn the balloon\r\noff.\r\n\r\n## Credits\r\nA friend."
    assert found_in(repository_advisory(description=text)) == ['"Turn the balloon off."']


def test_a_section_keeps_its_lists_commands_and_subsections():
    section = f"{TEMPLATE}\n* Use a jail.\n* Or run:\n```\n# as root\nvmm --no-balloon\n```\n#### On ARM\nReboot."
    expected = ["Use a jail.", "Or run:", "# as root", "vmm --no-balloon", "On ARM", "Reboot."]
    assert found_in(advisory(section)) == [f'"{each}"' for each in expected]


@pytest.mark.parametrize(
    "section",
    [
        "",
        TEMPLATE,
        f"{TEMPLATE}\nNo.",
        "<!-- Say what users can do. -->",
        "None",
        "_N/A_",
        "None known.",
        "There are no known workarounds. Users should upgrade to 1.0.1.",
        "We are not aware of any workarounds or mitigations.",
        "No workaround other than upgrading.",
        "Mitigation for this issue is either not available or the options do not meet our bar for ease or stability.",
        "To mitigate this issue, users should upgrade to version v1.0.1 or 1.1.1 or above.",
    ],
)
def test_to_say_that_there_is_none_is_no_workaround(section):
    assert found_in(advisory(section), with_field(section)) == []


@pytest.mark.parametrize(
    "section",
    [
        "There is no workaround other than turning the balloon off.",
        "No complete mitigation exists, but a jail limits the harm.",
        "None. A jail limits the harm.",
        "No untrusted guest should be started.",
        "Update the seccomp profile to deny mount.",
        "Upgrade to 1.0.1 or turn the balloon off.",
    ],
)
def test_a_partial_workaround_is_quoted_with_its_caveat(section):
    assert found_in(advisory(section)) == [f'"{section}"']


def test_a_description_without_headings_is_quoted_from_its_workaround_on():
    text = "The mitigation of an older flaw fails. As a workaround, use a jail. That is not complete."
    assert found_in(nvd_record(text=text)) == ['"As a workaround, use a jail. That is not complete."']
    assert found_in(nvd_record(text="A mitigation fails. There are no known workarounds.")) == []


def test_copies_are_quoted_once_and_a_record_s_own_field_beside_them():
    records = nvd_record(text="To work around it, use a jail."), advisory("Use a jail."), advisory("Use a jail!")
    assert found_in(*records, with_field("Use a jail.", "Or SELinux.")) == ['"Use a jail."', '"Or SELinux."']


@pytest.mark.parametrize("section", ["Use a jail. " * 1000, "Use a jail.\n\n" * 1000], ids=["one", "many"])
def test_a_cut_says_so(section):
    *quoted, last = found_in(advisory(section))
    assert last == CUT_NOTICE
    assert MOST_CHARACTERS / 2 < sum(len(each.strip('".')) for each in quoted) <= MOST_CHARACTERS


def test_a_heading_of_punctuation_is_passed_over():
    assert found_in(advisory("Use a jail.", heading=f"# {'<!--' * 5000}\n### Workarounds")) == ['"Use a jail."']
