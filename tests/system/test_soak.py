"""A daemon under steady churn, readers and backups. SEGSTAT_SOAK_SECONDS says for how long."""

import contextlib
import itertools
import os
import re
import shutil
import time
from pathlib import Path

import pytest

from harness.mounting import TABLE, fill, repeating, replace
from harness.programs import is_sanitized, parse_json, run
from harness.recordings import RECORDINGS, Recording
from harness.segments import Segment
from harness.sources import export
from harness.trees import all_stats

SECONDS = float(os.environ.get("SEGSTAT_SOAK_SECONDS", "15"))

# The change log, the caches and the allocator are still filling after the first half.
MEMORY_SLACK_KIB = 6 << 10


def descriptors_of(pid):
    infos = []
    for info in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            infos.append(info.read_text())
    return infos


def watched_inodes(pid):
    found = re.findall(r"inotify wd:\w+ ino:(\w+)", "".join(descriptors_of(pid)))
    return [int(inode, 16) for inode in found]


def measure(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return {
        "memory": int(re.search(r"RssAnon:\s*(\d+)", status)[1]),
        "threads": int(re.search(r"Threads:\s*(\d+)", status)[1]),
        "descriptors": len(descriptors_of(pid)),
        "watches": len(watched_inodes(pid)),
    }


def read_everything(tables):
    for directory, _, names in os.walk(tables):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                content = Path(directory, name).read_bytes()
                if name.endswith(".json"):
                    parse_json(content)


def back_up(tables, archive):
    # Files that change or go meanwhile are worth a warning, and nothing else is.
    complaints = run("tar", "-cf", archive, "-C", tables, ".", status=None).stderr.splitlines()
    expected = "changed as we read|removed before we read|No such file|Exiting with failure"
    assert [line for line in complaints if not re.search(expected, line)] == []


def replay(directory, server):
    run("rm", "-rf", server.data / "visits_OFFLINE", server.root / "cold")
    with contextlib.closing(Recording(directory, server.root)) as recording:
        for _ in recording.play():
            time.sleep(0.005)
    # Some results are given time to be believed, and some are not.
    time.sleep(len(recording.steps) % 3 * 0.3)


def stream(table, number):
    """Ever new names, of which the last 20 are kept."""
    Segment(f"s_{number}", crc=number).write(table)
    if number >= 20:
        shutil.rmtree(table / f"s_{number - 20}")


@pytest.mark.concurrent
def test_soak(mount, empty_server, recordings, tmp_path):
    server = empty_server
    segments = fill(server.data, 100)
    names = itertools.cycle(RECORDINGS)
    streamed = itertools.count()
    refreshed = itertools.count()
    (tmp_path / "mnt").mkdir()
    daemon = mount(*server.source, at=tmp_path / "mnt")

    def refresh(_):
        number = next(refreshed)
        replace(segments[number % len(segments)], 100 + number)

    def churn(seconds):
        with (
            repeating(lambda _: replay(recordings[next(names)], server)),
            repeating(lambda _: stream(server.data / "s_REALTIME", next(streamed)), pause=0.05),
            repeating(refresh, pause=0.05),
            repeating(lambda _: read_everything(daemon.tables), pause=0.2),
            repeating(lambda _: (daemon.tables / TABLE / "indexes.tsv").read_bytes()),
            repeating(lambda _: back_up(daemon.tables, tmp_path / "backup.tar"), pause=0.5),
        ):
            time.sleep(seconds)

    def catch_up():
        """Every measure is taken with the same on disk."""
        replay(recordings["tier-move"], server)
        on_disk = all_stats(export(tmp_path / "export", "--no-state", *server.source))
        daemon.wait_until(lambda: all_stats(daemon.tables) == on_disk, "the tree to catch up")
        # The tier's directories are new, and only a sweep finds that out.
        cold = {(server.root / path).stat().st_ino for path in ("cold", "cold/visits_OFFLINE")}
        daemon.wait_until(lambda: cold <= set(watched_inodes(daemon.pid)), "the tier's watches")
        daemon.wait_idle()

    for _ in range(20):
        stream(server.data / "s_REALTIME", next(streamed))
    churn(SECONDS / 2)
    catch_up()
    before = measure(daemon.pid)
    churn(SECONDS / 2)
    catch_up()

    # libfuse keeps a few idle threads, and a sweep borrows a few more.
    slack = {"memory": MEMORY_SLACK_KIB, "threads": 4, "descriptors": 0, "watches": 0}
    if is_sanitized():
        del slack["memory"]

    def has_not_grown():
        after = measure(daemon.pid)
        grown = [key for key in slack if after[key] > before[key] + slack[key]]
        assert grown == [], (before, after)
        return after

    after = daemon.wait_for(has_not_grown)
    print(f"{next(refreshed)} refreshes; half way: {before}; at the end: {after}")
    assert daemon.json("status.json")["ledger"]["state"] == "ok"
