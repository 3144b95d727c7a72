"""Value sizes that a daemon works out from index data: once, slowly and out of the way."""

import contextlib
import os
import time
from pathlib import Path

import pytest

from harness.mounting import TABLE
from harness.programs import inventory, read_json, run
from harness.replica import Replica, problem_kinds
from harness.segments import MARKER, Column, Segment, index_path, index_sizes, remove

pytestmark = pytest.mark.concurrent

# Eight bits an id, so this is also the length of the forward index: too long for a single read.
ROWS = 200_000
WORDS = [str(n) * (1 + n % 5) for n in range(200)]


def large(server, name, version="v3", **options):
    column = Column("word", WORDS * (ROWS // len(WORDS)))
    return Replica(server, TABLE, Segment(name, [column], version, **options))


def wait_served(daemon, *replicas):
    daemon.wait_for(lambda: [r.assert_true(daemon.stats(TABLE, r.name)) for r in replicas])
    daemon.wait_idle()


def column(stats, name):
    return next(row for row in stats["columns"] if row["column"] == name)


def test_a_copy_that_goes_remote_keeps_its_ratios(server, mount):
    daemon = mount(*server.source).wait_idle()
    names = ["compressionStats.json", "columnCompressionStats.json", "columns.tsv"]
    tables = ["events_OFFLINE", "events_v1_OFFLINE"]
    paths = [f"{table}/{name}" for table in tables for name in names]
    paths += [f"{table}/columnIndexSizes.json" for table in tables]
    before = {path: daemon.read(path) for path in paths}

    for table in tables:
        for path in server.root.glob(f"[hci]*/{table}/*/**/metadata.properties"):
            for file in list(path.parent.iterdir()):
                if file.name not in ("metadata.properties", "creation.meta"):
                    remove(file)
    for _ in range(2):
        for stats in (path for t in tables for path in daemon.tables.glob(f"{t}/segments/*")):
            daemon.wait_until(lambda s=stats: read_json(s / "stats.json")["partialCopy"])
        daemon.wait_idle()
        assert {path: daemon.read(path) for path in paths} == before
        daemon.restart(kill=True)


@pytest.mark.parametrize("version", ["v3", "v1"])
def test_a_forward_index_is_read_once(version, empty_server, mount):
    replica = large(empty_server, "s", version)
    daemon = mount(*empty_server.source)
    wait_served(daemon, replica)
    assert ROWS <= daemon.status("indexBytesRead") < 2 * ROWS

    daemon.restart(kill=True).wait_idle()
    assert daemon.status("indexBytesRead") == 0

    for step in (
        lambda: replica.add("word", "bloom_filter", 99),
        lambda: replica.move("cold"),
        replica.lose_everything,
        replica.become_whole,
    ):
        before = daemon.status("indexBytesRead")
        step()
        wait_served(daemon, replica)
        assert daemon.status("indexBytesRead") - before < ROWS / 4

    daemon.stop()
    replica.drop("word", "bloom_filter")
    wait_served(daemon.start(), replica)
    assert daemon.status("indexBytesRead") < ROWS / 4

    replica.refresh(
        Segment("s", [Column("word", WORDS[::-1] * (ROWS // len(WORDS)))], version, crc=2)
    )
    wait_served(daemon, replica)
    daemon.wait_until(lambda: daemon.status("indexBytesRead") >= ROWS)


def test_the_newest_are_read_first_and_within_the_rate(empty_server, mount):
    created = {"a": 3, "b": 1, "c": 4, "d": 2}
    replicas = [large(empty_server, name, created_millis=t) for name, t in created.items()]
    newest_first = sorted(created, key=created.get, reverse=True)
    started = time.monotonic()
    daemon = mount(f"--read-rate={ROWS}", *empty_server.source)

    def all_are_known():
        header, *rows = (
            r.split("\t") for r in daemon.read(f"{TABLE}/segments.tsv").decode().splitlines()
        )
        known = {row[1] for row in rows if row[header.index("raw_ingest_bytes")] != "\\N"}
        assert known == set(newest_first[: len(known)])
        return len(known) == len(created)

    daemon.wait_until(all_are_known)
    # It may start with a little saved up.
    assert time.monotonic() - started > len(created) - 0.5
    wait_served(daemon, *replicas)


def test_all_else_goes_on_while_an_idle_thread_reads(empty_server, mount):
    replica = large(empty_server, "s")
    daemon = mount("--read-rate=100", *empty_server.source)
    replica.assert_true(daemon.stats(TABLE, "s"), with_values=False)
    assert column(daemon.stats(TABLE, "s"), "word")["rawIngestSizeInBytes"] is None
    assert daemon.json(f"{TABLE}/compressionStats.json")["compressionStats"]["isPartialCoverage"]
    assert daemon.status("pendingValueSizes") == 1

    def idle_threads():
        threads = [int(path.name) for path in Path(f"/proc/{daemon.pid}/task").iterdir()]
        with contextlib.suppress(ProcessLookupError):
            return [thread for thread in threads if os.sched_getscheduler(thread) == os.SCHED_IDLE]

    daemon.wait_until(lambda: daemon.status("indexBytesRead") > 0)
    (thread,) = daemon.wait_until(idle_threads)
    assert Path(f"/proc/{thread}/comm").read_text() == "value-sizes\n"
    assert run("ionice", "-p", str(thread)).stdout == "idle\n"

    replica.add("word", "bloom_filter", 99)
    daemon.wait_for(lambda: replica.assert_true(daemon.stats(TABLE, "s"), with_values=False))
    daemon.stop()


def test_files_may_shrink_or_go_while_they_are_read(empty_server, mount):
    """The first is being read, and the others wait their turn."""
    cut, cut_v1, gone, intact = (
        large(empty_server, name, version, created_millis=-number)
        for number, (name, version) in enumerate(
            [("cut", "v3"), ("cut-v1", "v1"), ("gone", "v3"), ("intact", "v3")]
        )
    )
    daemon = mount(f"--read-rate={ROWS}", *empty_server.source)
    daemon.wait_until(lambda: daemon.status("indexBytesRead") > 0)
    os.truncate(cut.content / "columns.psf", ROWS // 3)
    os.truncate(index_path(cut_v1.path, "word", "forward_index"), ROWS // 3)
    remove(gone.path)
    wait_served(daemon, intact)

    for replica in (cut, cut_v1):
        stats = daemon.stats(TABLE, replica.name)
        assert "damaged" in problem_kinds(stats)
        assert index_sizes(stats) == replica.segment.sizes()
        true_size = replica.segment.columns[0].value_bytes
        assert column(stats, "word")["rawIngestSizeInBytes"] in (None, true_size)
        replica.become_whole()
    wait_served(daemon, cut, cut_v1)


@pytest.mark.parametrize("version", ["v3", "v1"])
def test_a_header_outranks_a_recorded_codec(version, empty_server, mount):
    url = Column("url", ["/a", "/bc"], raw=True)
    url.keys["forwardIndex.rawChunkCompressionType"] = "LZ4"
    url.keys["forwardIndex.rawUncompressedValueSizeInBytes"] = url.value_bytes
    replica = Replica(empty_server, TABLE, Segment("s", [url], version))
    codec = lambda stats: column(stats, "url")["codec"]  # noqa: E731

    assert codec(inventory(*empty_server.source)["s"]) == "PASS_THROUGH"
    daemon = mount(*empty_server.source).wait_idle()
    assert codec(daemon.stats(TABLE, "s")) == "PASS_THROUGH"
    assert codec(inventory("--compression=recorded", *empty_server.source)["s"]) == "LZ4"
    replica.lose_everything()
    wait_served(daemon, replica)
    assert codec(daemon.stats(TABLE, "s")) == "PASS_THROUGH"


def test_a_wrong_marker_is_damage_until_it_is_mended(empty_server, mount):
    replica = Replica(empty_server, TABLE, Segment("s"))
    packed = replica.content / "columns.psf"
    good = packed.read_bytes()
    last_marker = good.rindex(MARKER)
    packed.write_bytes(good[:last_marker] + b"\0" + good[last_marker + 1 :])

    daemon = mount(*empty_server.source).wait_idle()
    for _ in range(2):
        (problem,) = daemon.json("problems.json")["problems"]
        assert (problem["kind"], problem["path"]) == ("damaged", str(packed))
        assert "marker" in problem["detail"]
        assert daemon.stats(TABLE, "s") == inventory("--no-state", *empty_server.source)["s"]
        daemon.restart().wait_idle()

    packed.write_bytes(good)
    daemon.wait_until(lambda: daemon.json("problems.json")["problems"] == [])
    wait_served(daemon, replica)
