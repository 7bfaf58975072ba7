"""A deleted, damaged or restored warehouse file."""

import json
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import duckdb
import pytest

from models.digests import digest
from models.errors import InputError
from tests.released.observe import HERE
from tests.support.home import PINLAG
from tests.support.records import repository_advisory
from tests.warehouse.test_store import held_open
from warehouse.events import take_events
from warehouse.files import Files
from warehouse.load import raw
from warehouse.published import read_only, stated_size
from warehouse.store import writing

HOST = "name,engine,version\nweb-1,vmm,1.0.0\n"


def cut_in_half(path):
    os.truncate(path, path.stat().st_size // 2)


def emptied(path):
    path.write_bytes(b"")


def another_database(path):
    path.unlink()
    duckdb.connect(path).close()


def rotten(path, table="raw.notes"):
    """One byte of the table changes, and neither the file's size nor its time."""
    with duckdb.connect(path, read_only=True) as connection:
        ((block,),) = connection.sql(f"select max(block_id) from pragma_storage_info('{table}')").fetchall()
    before, content = path.stat(), bytearray(path.read_bytes())
    content[3 * 4096 + block * 262_144 + 100] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def write(files, value, **options):
    with writing(files.home, **options) as database:
        raw.set_note(database, "value", value)


def after_a_write(files):
    """The stored value, and what is to be alerted."""
    with writing(files.home) as database:
        return raw.note(database, "value"), " ".join(each.summary for each in take_events(database))


def value_in(path):
    with read_only(path) as database:
        return raw.note(database, "value")


@pytest.fixture
def files(tmp_path):
    files = Files(tmp_path / "home")
    write(files, "first")
    shutil.copyfile(files.published, tmp_path / "backup")
    write(files, "second")
    return files


def restore(files):
    shutil.copyfile(files.home.parent / "backup", files.published)


def with_no_config(world, *arguments):
    done = subprocess.run([PINLAG, "--home", world.path, *arguments], cwd=world.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize(("harm", "kinds"), [(Path.unlink, []), (cut_in_half, ["recovered"])])
def test_without_the_published_file_the_store_gives_the_settings_and_the_fleet(quiet, harm, kinds):
    quiet.inventory(HOST)
    harm(quiet.path / "warehouse.duckdb")
    read = with_no_config(quiet, "pins", "--format", "json")
    assert {row["product"] for row in json.loads(read.stdout)} == {"runner", "web-1"}
    assert "so the store is read" in read.stderr
    quiet.services.repository = [repository_advisory()]
    with_no_config(quiet, "sync")
    assert [alert["kind"] for alert in quiet.services.alerts()] == ["summary", *kinds, "exposure", "exposure"]
    assert {row["state"] for row in quiet.rows("alerts")} == {"delivered"}


def test_damage_that_only_a_query_meets_is_named_with_its_remedy(quiet):
    quiet.inventory("name,engine,version\n" + "".join(f"{digest(str(n), 32)},vmm,1.0.0\n" for n in range(8000)))
    rotten(quiet.path / "warehouse.duckdb", "core.pins")
    assert "`pinlag sync` publishes it again" in quiet.run("pins", status=2).said
    quiet.sync()
    assert len(quiet.rows("pins")) == 8001


def test_a_backup_in_a_home_in_use_is_taken_said_and_alerted_once(quiet, tmp_path):
    shutil.copyfile(quiet.path / "warehouse.duckdb", tmp_path / "backup")
    quiet.inventory(HOST)
    shutil.copyfile(tmp_path / "backup", quiet.path / "warehouse.duckdb")
    assert "was replaced by a backup" in quiet.sync().said
    assert quiet.row("pins")["product"] == "runner"
    assert [alert["kind"] for alert in quiet.services.alerts()] == ["summary", "recovered"]
    assert quiet.news() == []


def test_a_backup_made_with_no_settings_does_not_cost_the_home_its_channels(quiet, shipped):
    shutil.copyfile(shipped.path / "warehouse.duckdb", quiet.path / "warehouse.duckdb")
    assert f"Using {quiet.config}" in with_no_config(quiet, "sync").stderr
    assert "recovered" in [alert["kind"] for alert in quiet.services.alerts()]


def test_the_store_that_a_backup_replaced_is_kept_and_can_be_brought_back(files):
    restore(files)
    value, said = after_a_write(files)
    assert value == "first"
    kept = files.store.with_name("replaced-1.duckdb")
    assert str(kept) in said
    shutil.copyfile(kept, files.published)
    assert after_a_write(files)[0] == "second"


def test_a_backup_from_the_first_release_is_taken(files):
    with tarfile.open(HERE / "first/home.tar.xz") as archive:
        archive.extractall(old := files.home.parent / "old", filter="data")
    shutil.copyfile(Files(old).published, files.published)
    assert "replaced by a backup" in after_a_write(files)[1]
    with read_only(files.published) as database:
        assert "web-1" in database.column("select name from raw.inventory_hosts")


def test_in_a_home_of_the_first_release_a_file_that_differs_is_kept_and_named(files):
    files.store.with_name("publications").unlink()
    restore(files)
    value, said = after_a_write(files)
    assert value == "second"
    kept = files.store.with_name("replaced-1.duckdb")
    assert str(kept) in said
    assert value_in(kept) == "first"


def test_a_backup_that_arrives_during_a_write_is_not_overwritten(files):
    with pytest.raises(OSError, match="replaced during this write"), writing(files.home):
        restore(files)
    assert after_a_write(files)[0] == "first"


@pytest.mark.parametrize("renames", [0, 1, 2])
def test_a_publication_that_is_cut_short_is_no_restore(files, monkeypatch, renames):
    allowed, rename = [None] * renames, Path.replace
    with monkeypatch.context() as patch, pytest.raises(IndexError):
        patch.setattr(Path, "replace", lambda *paths: allowed.pop() or rename(*paths))
        write(files, "third")
    assert after_a_write(files) == ("third", "")


def test_an_analyst_s_own_table_is_no_restore(files):
    write(files, "third", publish=False)
    with duckdb.connect(files.published) as connection:
        connection.execute("create table mine as select 1")
    assert after_a_write(files) == ("third", "")


@pytest.mark.parametrize("harm", [cut_in_half, emptied, another_database, rotten])
@pytest.mark.parametrize("which", ["store", "published"])
def test_a_damaged_file_is_mended_from_the_other_and_kept(files, capsys, which, harm):
    harm(getattr(files, which))
    damaged, kept = getattr(files, which).read_bytes(), files.store.with_name("damaged-1.duckdb")
    value, said = after_a_write(files)
    assert value == value_in(files.published) == "second"
    assert kept.read_bytes() == damaged
    assert str(kept) in said
    assert capsys.readouterr().err.strip() == said


@pytest.mark.parametrize("harm", [cut_in_half, Path.unlink])
def test_with_no_whole_copy_nothing_is_changed_and_a_backup_helps(files, harm):
    cut_in_half(files.store)
    harm(files.published)
    with pytest.raises(InputError, match="Copy a backup"):
        after_a_write(files)
    assert list(files.store.parent.glob("damaged*")) == []
    restore(files)
    assert after_a_write(files)[0] == "first"


@pytest.mark.parametrize("is_read_only", [True, False])
def test_a_locked_store_is_not_damaged(files, is_read_only):
    files.store.with_name("checksum").unlink()
    with held_open(files.store, is_read_only), pytest.raises(InputError, match="Close any program"):
        after_a_write(files)
    assert after_a_write(files) == ("second", "")


def test_a_warehouse_that_has_shrunk_does_not_look_cut_off(tmp_path):
    for rows in (130_000, 260_000, 0, 260_000):
        with writing(tmp_path) as database:
            database.execute(f"create or replace table raw.filler as select md5(range::text) from range({rows})")
        with read_only(published := Files(tmp_path).published) as database:
            assert published.stat().st_size >= stated_size(database)
            assert database.column("select count(*) from raw.filler") == [rows]
