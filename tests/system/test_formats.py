"""What users stored with a released format must open whole. Never regenerate the archives.

In format-1, all index data but one segment's is gone, so only what was stored knows the sizes:

    server-0/         a part of the sample server, with its ledger; one index was forgotten
    inventory.jsonl   its inventory
    tables/           its export
    stamped/          a data directory with two stamped segments, and no ledger
"""

import itertools
import signal

import pytest

from harness.disk import fingerprints
from harness.ledger import database
from harness.programs import CHECKOUT, SEGSTAT, inventory, parse_json, read_json, run, strace
from harness.segments import index_sizes
from harness.servers import Server, copy_tree
from harness.sources import export

NAME = "--server=server-0"


@pytest.fixture
def stored(unpack, tmp_path):
    unpacked = unpack(CHECKOUT / "tests/data/format-1.tar.xz")
    return copy_tree(unpacked / "format-1", tmp_path / "stored")


def assert_contains(found, expected, where):
    """A later release may add fields, and may word a problem otherwise."""
    if isinstance(expected, dict):
        for key in expected.keys() - {"path", "detail"}:
            assert_contains(found[key], expected[key], f"{where}.{key}")
    elif isinstance(expected, list):
        for position, pair in enumerate(zip(found, expected, strict=True)):
            assert_contains(*pair, f"{where}[{position}]")
    else:
        assert found == expected, where


def assert_tables_as_stored(tables, stored):
    names = [path.relative_to(stored / "tables") for path in stored.glob("tables/*/**/*.json")]
    assert len(names) == 59
    for name in names:
        assert_contains(read_json(tables / name), read_json(stored / "tables" / name), name)


def read_changes(tables):
    return list(map(parse_json, (tables / "changes.jsonl").read_text().splitlines()))


def test_a_command_reads_the_ledger(stored, tmp_path):
    before = fingerprints(stored)
    tables = export(tmp_path / "out", NAME, *Server(stored / "server-0").source)
    assert fingerprints(stored) == before
    assert_tables_as_stored(tables, stored)
    assert_contains(read_changes(tables), read_changes(stored / "tables"), "changes")


def test_a_daemon_takes_the_ledger_over(stored, watched_export, tmp_path):
    source = [NAME, *Server(stored / "server-0").source]
    daemon = watched_export(*source, to=tmp_path / "watched").wait_idle()
    assert daemon.status("ledger")["state"] == "ok"
    daemon.stop()
    assert_tables_as_stored(daemon.tables, stored)
    assert_tables_as_stored(export(tmp_path / "out", *source), stored)
    assert_contains(read_changes(daemon.tables), read_changes(stored / "tables"), "changes")


@pytest.mark.parametrize("call", ["fdatasync", "unlinkat", "renameat"])
def test_a_kill_at_any_step_of_the_migration_loses_nothing(call, stored, tmp_path):
    for number in itertools.count(1):
        server = Server(copy_tree(stored / "server-0", tmp_path / f"server-{number}"))
        state = server.data / ".segstat"
        kill = strace("/dev/null", "-e", f"inject={call}:signal=KILL:when={number}")
        writer = run(*kill, SEGSTAT, "inventory", f"--state={state}", *server.source, status=None)
        tables = export(tmp_path / f"out-{number}", NAME, *server.source)
        assert_tables_as_stored(tables, stored)
        assert_contains(read_changes(tables), read_changes(stored / "tables"), "changes")
        if writer.returncode != -signal.SIGKILL:
            break
    assert writer.returncode == 0 and number > 1
    with database(state) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)


@pytest.mark.parametrize("source", ["inventory.jsonl", "tables"])
def test_a_stored_source_gives_the_same_tables(source, stored, tmp_path):
    assert_tables_as_stored(export(tmp_path / "out", stored / source), stored)


def test_export_knows_the_tree_as_its_own(stored, empty_server):
    (empty_server.data / "new_OFFLINE").mkdir()
    tables = export(stored, empty_server.data)
    assert [path.name for path in tables.iterdir() if path.is_dir()] == ["new_OFFLINE"]


def test_stamped_keys_give_the_sizes_of_the_whole_segments(stored, sample):
    whole, stamped = inventory(*sample.servers[0].source), inventory(stored / "stamped")
    assert stamped.keys() == {"events_3", "events_v1_1"}
    for name, stats in stamped.items():
        assert stats["partialCopy"]
        assert index_sizes(stats) == index_sizes(whole[name])
        ratios = [[c["compressionRatio"] for c in s["columns"]] for s in (stats, whole[name])]
        assert ratios[0] == ratios[1]
