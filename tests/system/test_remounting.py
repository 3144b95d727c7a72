"""A mount in place follows its path when the data directory is covered or replaced."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness.faults import Disk
from harness.mount import mounts_under
from harness.mounting import NOBODY, TABLE, as_user, fill, needs_root, unmount
from harness.programs import DEADLINE_SECONDS, freeze, is_running, parse_json, run, wait_until
from harness.segments import Segment

pytestmark = [needs_root, pytest.mark.concurrent]


@pytest.fixture
def data(public_path):
    """An empty data directory, with a space in its path. `disk` beside it has a full one."""
    (public_path / "the volume/data").mkdir(parents=True)
    fill(public_path / "disk/data", 2)
    run("chown", "-R", f"{NOBODY}:{NOBODY}", public_path)
    return public_path / "the volume/data"


def disk_of(data):
    return data.parents[1] / "disk"


@pytest.fixture
def cover(cleanup):
    """cover(SOURCE, TARGET) binds a directory over another, as a disk that comes late would."""

    def bind(source, target):
        run("mount", "--bind", source, target)
        cleanup.callback(run, "umount", "-lc", target, status=None)

    return bind


def wait_for_segments(daemon, count):
    def shown():
        # While the old mount is going, a path may fail in several ways.
        with contextlib.suppress(OSError):
            return daemon.json("summary.json")["totalSegments"] == count

    daemon.wait_until(shown, f"{count} segments")


def trees(data):
    return [point for point in mounts_under(data.parents[1]) if point.name == "tables"]


@pytest.mark.parametrize("ending", ["stop", "kill", "unmount"])
@pytest.mark.parametrize("event", ["cover", "cover-parent", "rename", "rename-parent"])
def test_the_mount_moves_to_the_new_directory(data, mount, cover, event, ending):
    daemon = mount("--no-state", data)
    target, new = (
        (data.parent, disk_of(data)) if "parent" in event else (data, disk_of(data) / "data")
    )
    if "cover" in event:
        cover(new, target)
    else:
        target.rename(f"{target}.old")
        new.rename(target)
    wait_for_segments(daemon, 2)
    assert trees(data) == [data / "tables"]

    if ending == "unmount":
        run("fusermount3", "-uz", data / "tables")
        assert daemon.process.wait(DEADLINE_SECONDS) == 0
    else:
        getattr(daemon, ending)()
    wait_until(lambda: trees(data) == [])
    wait_for_segments(daemon.start(), 2)


def test_a_reader_of_the_old_mount_still_gets_new_figures(data, mount, cover, cleanup):
    daemon = mount("--no-state", data)
    held = os.open(daemon.tables, os.O_RDONLY)
    cleanup.callback(os.close, held)
    cover(disk_of(data) / "data", data)
    wait_for_segments(daemon, 2)
    daemon.wait_until(lambda: TABLE in os.listdir(held))


def test_it_moves_again_and_again(data, mount):
    daemon = mount("--no-state", data)
    for count in (1, 2, 3):
        fill(data.parent / "new", count)
        data.rename(f"{data}.{count}")
        (data.parent / "new").rename(data)
        wait_for_segments(daemon, count)
    assert trees(data) == [data / "tables"]


@pytest.mark.parametrize(
    ("obstacle", "complaint"),
    [("absent", "No such file"), ("link", "symbolic link"), ("files", "not empty")],
)
def test_it_waits_until_the_new_directory_is_usable(data, mount, obstacle, complaint):
    daemon, new = mount("--no-state", data), disk_of(data) / "data"
    with daemon.paused():
        data.rename(f"{data}.old")
        if obstacle == "link":
            data.symlink_to(new)
        elif obstacle == "files":
            (data / "tables/precious").mkdir(parents=True)
    daemon.wait_until(lambda: "will keep trying" in daemon.log)
    assert complaint in daemon.log
    assert trees(data) == [] and os.listdir(new) == [TABLE]

    with contextlib.suppress(FileNotFoundError):
        data.rename(f"{data}.obstacle")
    new.rename(data)
    wait_for_segments(daemon, 2)


@pytest.mark.parametrize("state", ["dead", "stopped"])
def test_a_covered_mount_is_not_in_the_way(data, mount, cover, state):
    first = mount("--no-state", data)
    freeze(first.process)
    cover(disk_of(data) / "data", data)
    if state == "dead":
        first.kill()

    second = mount("--no-state", data)
    wait_for_segments(second, 2)
    if state == "stopped":
        first.process.send_signal(signal.SIGCONT)
        assert first.process.wait(DEADLINE_SECONDS) == 1
        assert "already mounted" in first.log
        assert trees(data) == [data / "tables"]
    assert second.status("pid") == second.pid
    run("fusermount3", "-uz", data / "tables")
    assert second.process.wait(DEADLINE_SECONDS) == 0

    unmount(data)
    wait_for_segments(second.start(), 0)
    second.stop()
    assert trees(data) == []


def test_a_daemon_that_stops_at_once_removes_its_covered_mount(data, mount, cover):
    daemon = mount("--no-state", data)
    freeze(daemon.process)
    cover(disk_of(data) / "data", data)
    daemon.stop()
    assert trees(data) == []


def test_a_lazy_unmount_of_the_disk_brings_no_new_mount(data, mount, cover):
    cover(disk_of(data) / "data", data)
    daemon = mount("--no-state", data)
    held = os.open(daemon.tables, os.O_RDONLY)
    run("umount", "-l", data)
    # The daemon lives on for this reader, and has time to notice the other directory.
    for table in ("a_OFFLINE", "b_OFFLINE", "c_OFFLINE"):
        Segment("s").write(data / table)
        daemon.wait_until(lambda table=table: table in os.listdir(held))
    os.close(held)
    assert daemon.process.wait(DEADLINE_SECONDS) == 0
    assert "tables" not in os.listdir(data)


@pytest.mark.usefixtures("stuck_threads")
def test_a_hung_new_disk_does_not_delay_sigterm(data, mount, cover, cleanup):
    disk = cleanup.enter_context(contextlib.closing(Disk(disk_of(data) / "data")))
    daemon = mount("--no-state", data)
    with daemon.paused():
        cover(disk_of(data) / "data", data)
        disk.hang()

    def watcher_waits_for_the_disk():
        for task in Path(f"/proc/{daemon.pid}/task").iterdir():
            if (task / "comm").read_text() == "mount-watcher\n":
                return re.search("request_wait|fuse", (task / "wchan").read_text())
        return None

    daemon.wait_until(watcher_waits_for_the_disk)
    daemon.process.terminate()
    wait_until(lambda: not is_running(daemon.pid), "SIGTERM to end it")
    assert trees(data) == []
    disk.recover()
    assert daemon.process.wait(DEADLINE_SECONDS) == 0


@pytest.mark.parametrize("event", ["cover", "rename"])
def test_a_daemon_that_is_not_root_moves_too(data, namespace, cleanup, event):
    def summary():
        text = namespace.run(*as_user(), "cat", data / "tables/summary.json", status=None).stdout
        return parse_json(text or "{}").get("totalSegments")

    def start():
        command = [*namespace.enter, *as_user(), "segstatfs", "-f", "--no-state", data]
        process = cleanup.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        cleanup.callback(process.kill)
        return process

    daemon = start()
    wait_until(lambda: summary() == 0)
    if event == "cover":
        namespace.run("mount", "--bind", disk_of(data) / "data", data)
    else:
        data.rename(f"{data}.old")
        (disk_of(data) / "data").rename(data)
    wait_until(lambda: summary() == 2)
    # Only root can unmount a covered mount.
    assert len(namespace.mounts()) == (2 if event == "cover" else 1)

    daemon.kill()
    daemon.wait()
    daemon = start()
    wait_until(lambda: summary() == 2)
    namespace.run(*as_user(), "fusermount3", "-uz", data / "tables")
    assert daemon.wait(DEADLINE_SECONDS) == 0
