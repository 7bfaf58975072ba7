"""Small files that would cost gigabytes once parsed, and real ones that must not be taken for them."""

import io
import json
import resource
import zipfile
from datetime import date
from functools import partial

import openpyxl
import pytest

from connectors import limits
from connectors.formats.json_text import check_json_size
from connectors.formats.toml_text import parse_toml
from connectors.formats.workbook import read_sheets
from connectors.git.extractors import UnreadableFileError, extract
from connectors.inventory.files import InventoryOptions, read_hosts
from connectors.inventory.sbom import read_sbom
from models.errors import InputError
from models.settings.watchlist import Extractor
from pipelines.home.settings import load_settings
from tests.support.kills import Forked, cap_memory_and_time

HEADER = "name,engine,version\n"
SBOM = '{"bomFormat": "CycloneDX", "components": ['
SNAPSHOT = '{"pinlag_snapshot": 2, "lines": 1}\n'
TALL_MERGES = "".join(f'<mergeCell ref="{column}1:{column}1000000"/>' for column in "ABCDEF")


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.mark.parametrize(
    ("kind", "start", "unit", "times", "end", "limit"),
    [
        ("sbom", SBOM, "{},", 21_000_000, "{}]}", "2,000,000 objects and lists"),
        ("sbom", f'{SBOM}{{"components": [', "{},", 300_000, "{}]}]}", "250,000 components"),
        ("inventory", HEADER, ",", 60_000_000, "", "25,000,000 cells"),
        ("inventory", HEADER, '"\n",,,,,,,,', 200_000, "", "1 MB"),
        ("inventory", '[{"name": [', '"ab",', 6_000_000, "1]}]", "5,000,000 values"),
        ("snapshot", SNAPSHOT, "{}\n", 20_000_000, "", "500,000 lines"),
        ("snapshot", f'{SNAPSHOT}{{"tags": [', "1,", 400_000, "1]}", "300,000 values in one record"),
        ("surface", "product,threads,leaks\n", "e2b,1,1\n", 60_000, "", "100,000 measurements"),
        ("advisories", "[", "{},", 4_000_000, "{}]", "50,000 malformed records"),
        ("advisories", '{"modified": "", "aliases": [', "1,", 400_000, "1]}", "300,000 values in one record"),
    ],
)
def test_an_import_is_refused_with_the_file_and_the_limit(home, kind, start, unit, times, end, limit):
    file = home.write("costly", start + unit * times + end)
    status, said = Forked(home, "import", kind, file, prepare=cap_memory_and_time).finish()
    file.unlink()
    assert status == 2
    assert said.startswith(f"pinlag: {file}")
    assert f"the limit of {limit}" in said


def test_settings_with_a_long_dotted_key_are_refused(home):
    home.config.write_text("a." * 30_000 + "a = 1")
    assert f"{home.config}: {limits.TOO_DEEP}" in home.run_apart("status", status=2, preexec_fn=capped).err


def test_a_scan_names_the_file_that_is_too_costly_and_reads_the_rest(shipped, tmp_path):
    (tmp_path / "install.sh").write_text(f"apt install {'runc ' * 700}\n" * 2000)
    (tmp_path / "Dockerfile").write_text("ARG RUNC_VERSION=1.1.11" + "\n" * 8_000_000)
    said = shipped.run_apart("scan", tmp_path, status=1, preexec_fn=capped).said
    assert "install.sh" in said
    assert "the limit is 5,000 times" in said


@pytest.mark.parametrize(
    ("path", "start", "unit", "times"),
    [
        ("a.toml", "[", "\"a\" . 'b' . ", 40),
        ("a.toml", "", "[[a.b.c]]\n", 70_000),
        ("a.toml", "a = ", "1", 20_000),
        ("a.json", "[", "[],", 2_100_000),
        ("a.yaml", "", "- a\n", 300_000),
    ],
)
def test_a_pinned_file_is_refused_with_the_limit(path, start, unit, times):
    with pytest.raises(UnreadableFileError, match="the limit of"):
        extract(Extractor(paths=[path], key="a"), path, start + unit * times)


@pytest.mark.parametrize(
    ("added", "limit"),
    [
        (lambda: f"<row>{'<c/>' * 600_000}</row></sheetData>", "500,000 XML tags"),
        (lambda: '<row r="2000000000"/></sheetData>', "1,048,576 rows"),
        (lambda: '<row><c r="XFD1"/></row>' * 2000 + "</sheetData>", "25,000,000 cells"),
        (lambda: f"</sheetData><mergeCells>{TALL_MERGES}</mergeCells>", "5,000,000 merged cells"),
    ],
)
def test_a_workbook_is_refused_with_the_limit(tmp_path, added, limit):
    book = openpyxl.Workbook()
    book.active.append(["name"])
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as parts, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as edited:
        for name in parts.namelist():
            edited.writestr(name, parts.read(name).decode().replace("</sheetData>", added()))
    with pytest.raises((limits.LimitError, InputError), match=f"the limit of {limit}"):
        read_sheets(tmp_path / "a.xlsx")


def test_what_is_inside_strings_and_comments_does_not_count():
    dots = "a." * 300_000
    strings = [f'"\\"{dots}"', f"'{dots}'", f'"""\n"{dots}""""', f"'''\n'{dots}'''"]
    text = "".join(f"{key} = {string} # {dots}\n" for key, string in zip("abcd", strings, strict=True))
    assert list(parse_toml(f"{text}e = [{'1.5,' * 99}]")) == list("abcde")
    document = json.dumps(["\\", '"' + "{[," * 2_000_000])
    check_json_size(document)
    with pytest.raises(limits.LimitError):
        check_json_size(document + "{}" * limits.JSON_CONTAINERS)


@pytest.mark.parametrize(
    ("name", "start", "unit", "end"),
    [
        ("COLUMN_VALUES", "name,engine,version,owner\n", "h{0},runc,1.2.6,o{0}\n", ""),
        ("COLUMN_VALUES", "", "p{0}-1-1.noarch\n", ""),
        ("BUILDS", HEADER, "h{0},runc,1.2.{0}\n", ""),
        ("UNREAD_LINES", HEADER, "# {0}\n", ""),
        ("REPORTED_HOSTS", "", "h{0} | SUCCESS\n", ""),
        ("REPORTED_HOSTS", "", '{{"kind": "Node", "metadata": {{"name": "{0}"}}}}', ""),
        ("REPORTED_PACKAGES", "[", '{{"name": "p{0}", "version": "1"}},', "{}]"),
        ("JSON_DOCUMENTS", "", '{{"host": "h{0}", "rows": []}}\n', ""),
        ("COLOUR_CODES", '{"Server": {}}', "\x1b[{0}m", ""),
        ("BUILDS", SBOM, '{{"name": "runc", "version": "1.2.{0}"}},', "{}]}"),
        ("SBOM_PATHS", SBOM, '{{"evidence": {{"occurrences": [{{"location": "{0}"}}]}}}},', "{}]}"),
        ("FIELD_CHARACTERS", SBOM + '{"purl": "pkg:deb/', "{0}/", '"}]}'),
    ],
)
def test_whatever_multiplies_in_an_inventory_has_a_limit(tmp_path, monkeypatch, name, start, unit, end):
    monkeypatch.setattr(limits, name, 20)
    (file := tmp_path / "costly").write_text(start + "".join(map(unit.format, range(21))) + end)
    settings = load_settings(None)
    reads = partial(read_hosts, file, settings, InventoryOptions(), date.max, print)
    if start.startswith(SBOM):
        reads = partial(read_sbom, file, settings.engines, settings.carriers)
    with pytest.raises(InputError, match=r"costly.*the limit of 20 "):
        reads()
