"""A disk that is away hides its segments. It does not remove them."""

import pytest

from harness.mounting import TABLE, needs_root
from harness.programs import cat_json, inventory, run, segstat
from harness.replica import Replica
from harness.segments import Segment, index_sizes


def critical_kinds(problems):
    return {p["kind"] for p in problems["problems"] if p["severity"] == "critical"}


def assert_held(daemon, replica):
    assert index_sizes(daemon.stats(TABLE, replica.name)) == replica.segment.sizes()
    assert "tierUnreachable" in critical_kinds(daemon.json("problems.json"))
    assert "CRITICAL" in segstat("check", daemon.tables, status=2).stdout


def assert_back(daemon, replica):
    replica.assert_true(daemon.stats(TABLE, replica.name))
    assert daemon.json("problems.json")["problems"] == []


@pytest.mark.concurrent
@pytest.mark.parametrize("linked", ["table", "segment", "index"])
def test_a_link_to_a_disk_that_is_gone(linked, empty_server, mount, tmp_path):
    replica = Replica(empty_server, TABLE, Segment("s"))
    link = {
        "table": replica.path.parent,
        "segment": replica.path,
        "index": replica.content / "url.lucene.v912.index",
    }[linked]
    disk = tmp_path / "disk2"
    disk.mkdir()
    link.symlink_to(link.rename(disk / link.name))
    daemon = mount(*empty_server.source).wait_idle()

    def assert_size_is_kept():
        if linked != "index":
            return assert_held(daemon, replica)
        stats = daemon.stats(TABLE, "s")
        assert (index_sizes(stats), stats["partialCopy"]) == (replica.segment.sizes(), True)

    disk.rename(tmp_path / "away")
    daemon.wait_for(assert_size_is_kept)
    daemon.restart().wait_for(assert_size_is_kept)
    (tmp_path / "away").rename(disk)
    daemon.wait_until(lambda: daemon.json("problems.json")["problems"] == [])
    assert index_sizes(daemon.stats(TABLE, "s")) == replica.segment.sizes()


def test_a_dangling_table_link_is_reported_without_a_ledger(empty_server, tmp_path):
    (empty_server.data / TABLE).symlink_to(tmp_path / "unmounted" / TABLE)
    (problem,) = cat_json("problems.json", *empty_server.source)["problems"]
    assert (problem["kind"], problem["tableName"]) == ("tierUnreachable", TABLE)
    assert [t["tableName"] for t in cat_json("summary.json", empty_server.data)["tables"]] == [
        TABLE
    ]


@needs_root
@pytest.mark.concurrent
@pytest.mark.parametrize("mounted_at", ["the data directory", "the table"])
def test_a_disk_that_is_unmounted(mounted_at, empty_server, watched_export, cleanup, tmp_path):
    point = empty_server.data if mounted_at == "the data directory" else empty_server.data / TABLE
    disk = tmp_path / "disk"
    for directory in (disk, point):
        directory.mkdir(exist_ok=True)
    if run("mount", "-t", "tmpfs", "tmpfs", disk, status=None).returncode != 0:
        pytest.skip("cannot mount a tmpfs")
    cleanup.callback(run, "umount", "-l", disk)
    cleanup.callback(run, "umount", "-l", point, status=None)
    run("mount", "--bind", disk, point)
    replica = Replica(empty_server, TABLE, Segment("s"))
    deleted = Segment("deleted").write(replica.path.parent)
    source = [f"--state={tmp_path}/state", *empty_server.source]
    daemon = watched_export(*source, to=tmp_path / "out").wait_idle()
    run("rm", "-r", deleted)
    daemon.wait_until(lambda: daemon.status("segments") == 1)

    run("umount", "-l", point)
    daemon.wait_for(lambda: assert_held(daemon, replica))
    daemon.restart().wait_for(lambda: assert_held(daemon, replica))
    assert list(inventory(*source)) == ["s"]
    run("mount", "--bind", disk, point)
    daemon.wait_for(lambda: assert_back(daemon, replica))


@needs_root
def test_a_disk_that_moves_to_another_table(empty_server, watched_export, cleanup, tmp_path):
    disk, first = tmp_path / "disk", empty_server.data / "first_OFFLINE"
    second = empty_server.data / TABLE
    for directory in (disk, first, second):
        directory.mkdir()
    if run("mount", "-t", "tmpfs", "tmpfs", disk, status=None).returncode != 0:
        pytest.skip("cannot mount a tmpfs")
    for point in (disk, first, second):
        cleanup.callback(run, "umount", "-l", point, status=None)
    run("mount", "--bind", disk, first)
    deleted = Segment("deleted").write(first)
    daemon = watched_export(*empty_server.source, to=tmp_path / "out").wait_idle()
    run("rm", "-r", deleted)
    daemon.wait_until(lambda: daemon.status("segments") == 0)

    run("umount", "-l", first)
    run("mount", "--bind", disk, second)
    replica = Replica(empty_server, TABLE, Segment("s"))
    daemon.wait_for(lambda: assert_back(daemon, replica))
    run("umount", "-l", second)
    daemon.wait_for(lambda: assert_held(daemon, replica))
