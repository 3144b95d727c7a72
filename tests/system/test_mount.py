"""What a reader of the mounted tree sees, also while it changes."""

import errno
import hashlib
import json
import mmap
import multiprocessing
import os
import shutil
import time

import pytest

from harness.mounting import TABLE, contents, fill, repeating, replace, replace_and_wait
from harness.programs import run, segstat
from harness.segments import Segment


def attributes(tables):
    return {
        str(path.relative_to(tables)): (s.st_ino, s.st_mtime_ns, s.st_ctime_ns, s.st_size)
        for path in [tables, *tables.rglob("*")]
        if path.stem != "status" and (s := path.stat())
    }


def test_mount_cat_and_export_give_the_same_bytes(server, mount, tmp_path):
    daemon = mount(*server.source).wait_idle()
    segstat("export", "--to", tmp_path / "export", *server.source)
    mounted = contents(daemon.tables)
    assert mounted == contents(tmp_path / "export/tables")

    table = next(path.name for path in sorted(daemon.tables.iterdir()) if path.is_dir())
    segment = min(os.listdir(daemon.tables / table / "segments"))
    wanted = ("", table, f"{table}/segments/{segment}")
    paths = [path for path in mounted if os.path.dirname(path) in wanted]
    for path in [*paths, table.rpartition("_")[0] + "/size.json"]:
        assert segstat("cat", path, *server.source, text=False).stdout == daemon.read(path), path


def test_first_stat_gives_the_true_size(server, mount):
    daemon = mount(*server.source).wait_idle()
    files = [path for path in daemon.tables.rglob("*") if path.is_file() and path.stem != "status"]
    assert len(files) > 20
    for path in files:
        status = path.stat()
        assert status.st_size == len(path.read_bytes())
        assert status.st_blocks * 512 >= status.st_size
        assert status.st_ctime_ns == status.st_mtime_ns


def test_listings_agree_with_stat(server, mount):
    daemon = mount(*server.source)
    inodes = []
    for directory, _, _ in os.walk(daemon.tables):
        for entry in os.scandir(directory):
            assert entry.inode() == os.stat(entry.path).st_ino
            assert entry.is_dir() == os.path.isdir(entry.path)
            inodes.append(entry.inode())
    assert len(set(inodes)) == len(inodes) > 20


def test_raw_table_name_is_unlisted_and_follows_changes(empty_server, mount):
    (segment,) = fill(empty_server.data, 1)
    daemon = mount(empty_server.data)
    assert "t" not in os.listdir(daemon.tables)
    for size in (1000, 2000):
        replace_and_wait(daemon, segment, size)
        sizes = daemon.json("t/indexSizeBreakdown.json")["indexSizeBreakdown"]
        assert sizes["bloom_filter"]["sizePerReplicaInBytes"] == size


@pytest.mark.parametrize("layout", ["in-place", "ro", "elsewhere"])
def test_nothing_can_be_written(empty_server, mount, tmp_path, layout):
    fill(empty_server.data, 1)
    (tmp_path / "x").mkdir()
    options = ["-o", "ro"] if layout == "ro" else []
    at = tmp_path / "x" if layout == "elsewhere" else None
    tables = mount(*options, empty_server.data, at=at).wait_idle().tables
    readme, new = tables / "README", tables / "new"
    before = contents(tables), attributes(tables)

    # Only root gets past the modes of a mount that is not ro.
    by_modes = layout == "in-place" and os.geteuid() != 0
    opens = (os.O_WRONLY, os.O_RDWR, os.O_ACCMODE, os.O_TRUNC, os.O_WRONLY | os.O_APPEND)
    for attempt, *arguments in (
        *((os.open, readme, flags) for flags in opens),
        (os.open, new, os.O_CREAT),
        (os.truncate, readme, 0),
        (os.utime, readme),
        (os.utime, tables, (1, 1)),
        (os.mkfifo, new),
        (os.mkdir, new),
        (os.symlink, "README", new),
        (os.link, readme, new),
        (os.rename, readme, new),
        (os.rename, readme, tables / "summary.json"),
        (os.unlink, readme),
        (os.rmdir, tables / TABLE),
        (os.setxattr, readme, "user.a", b"b"),
        (os.removexattr, readme, "user.a"),
        *([(os.chmod, readme, 0o777)] if layout != "in-place" else []),
    ):
        with pytest.raises(OSError) as refusal:
            attempt(*arguments)
        assert refusal.value.errno in (errno.EROFS, by_modes and errno.EACCES), (attempt, arguments)

    with readme.open("rb") as file:
        with pytest.raises(PermissionError):
            mmap.mmap(file.fileno(), 0, mmap.MAP_SHARED, mmap.PROT_WRITE)
        with pytest.raises(OSError):
            open(f"/proc/self/fd/{file.fileno()}", "r+b").close()
    assert (contents(tables), attributes(tables)) == before


@pytest.mark.concurrent
def test_chmod_and_chown_disturb_no_backup(empty_server, mount):
    fill(empty_server.data, 10)
    tables = mount(empty_server.data).wait_idle().tables
    before = contents(tables), attributes(tables)

    def change(_):
        run("chmod", "-R", "a+w", tables)
        run("chown", "-R", f"{os.geteuid()}:{os.getegid()}", tables)

    change(0)
    with repeating(change):
        for _ in range(10):
            assert run("tar", "-cf", "/dev/zero", "-C", tables, ".").stderr == ""
    assert (contents(tables), attributes(tables)) == before
    assert not any(path.stat().st_mode & 0o222 for path in tables.rglob("*"))


@pytest.mark.parametrize("layout", ["ro", "elsewhere"])
def test_a_repeated_read_of_a_read_only_mount_needs_no_daemon(
    empty_server, mount, tmp_path, layout
):
    (tmp_path / "x").mkdir()
    data = empty_server.data
    daemon = mount("-r", data) if layout == "ro" else mount(data, at=tmp_path / "x")
    # The first read makes the kernel ask for the attributes once more.
    for _ in range(2):
        text = run("cat", daemon.tables / "README").stdout
    with daemon.paused():
        assert run("cat", daemon.tables / "README").stdout == text


def test_each_version_has_a_later_second_and_the_same_inode(empty_server, mount):
    changing, still = fill(empty_server.data, 2)
    daemon = mount(empty_server.data).wait_idle()
    moving = ["summary.json", f"{TABLE}/size.json", f"{TABLE}/segments/{changing.name}/stats.json"]
    fixed = [".", "README", TABLE, f"{TABLE}/segments", f"{TABLE}/segments/{still.name}/stats.json"]
    before = attributes(daemon.tables)
    for size in (1000, 2000, 3000):
        old = {path: daemon.read(path) for path in moving}
        replace(changing, size)
        daemon.wait_until(lambda old=old: all(daemon.read(path) != old[path] for path in old))
        after = attributes(daemon.tables)
        for path in moving:
            assert after[path][0] == before[path][0]
            assert before[path][1] + 10**9 <= after[path][1] <= time.time_ns(), path
        assert [after[path] for path in fixed] == [before[path] for path in fixed]
        before = after


def test_inodes_and_times_survive_a_remount(server, mount):
    daemon = mount(*server.source).wait_idle()
    before = attributes(daemon.tables)
    time.sleep(1.1)
    assert attributes(daemon.restart().wait_idle().tables) == before


@pytest.mark.concurrent
def test_open_file_keeps_its_version(empty_server, mount):
    (segment,) = fill(empty_server.data, 1)
    daemon = mount(empty_server.data).wait_idle()
    path = daemon.tables / TABLE / "segments" / segment.name / "stats.json"
    old = path.read_bytes()
    with path.open("rb", buffering=0) as held:
        replace_and_wait(daemon, segment, 1000)
        shutil.rmtree(segment)
        daemon.wait_until(lambda: not path.exists())
        os.posix_fadvise(held.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        assert os.fstat(held.fileno()).st_size == len(old)
        assert held.read() == old


@pytest.mark.concurrent
def test_open_directory_follows_changes(empty_server, mount, cleanup):
    (segment,) = fill(empty_server.data, 1)
    daemon = mount(empty_server.data)
    held = os.open(daemon.tables / TABLE / "segments", os.O_RDONLY)
    cleanup.callback(os.close, held)
    assert os.listdir(held) == ["t_0"]

    Segment("t_1").write(segment.parent)
    daemon.wait_until(lambda: sorted(os.listdir(held)) == ["t_0", "t_1"])
    replace_and_wait(daemon, segment, 1000)
    assert os.readlink(f"/proc/self/fd/{held}") == str(daemon.tables / TABLE / "segments")
    with open(os.open("t_0/stats.json", os.O_RDONLY, dir_fd=held), "rb") as file:
        assert file.read() == daemon.read(f"{TABLE}/segments/t_0/stats.json")

    shutil.rmtree(segment.parent)
    daemon.wait_until(lambda: os.listdir(held) == [])


@pytest.mark.concurrent
def test_names_come_and_go_after_they_were_looked_up(empty_server, mount):
    daemon = mount(empty_server.data)
    path = daemon.tables / TABLE / "segments/t_0/stats.json"
    for _ in range(2):
        assert not path.exists()
        assert TABLE not in os.listdir(daemon.tables)
        fill(empty_server.data, 1)
        daemon.wait_until(path.exists)
        assert TABLE in os.listdir(daemon.tables)
        shutil.rmtree(empty_server.data / TABLE)
        daemon.wait_until(lambda: not (daemon.tables / TABLE).exists())
        daemon.wait_idle()


@pytest.mark.concurrent
def test_listing_under_change_neither_skips_nor_repeats(empty_server, mount):
    fixed = {path.name for path in fill(empty_server.data, 600)}
    daemon = mount(empty_server.data)
    segments = daemon.tables / TABLE / "segments"

    def come_and_go(number):
        Segment(f"extra_{number}").write(empty_server.data / TABLE)
        shutil.rmtree(empty_server.data / TABLE / f"extra_{number - 30}", ignore_errors=True)

    versions = set()

    def list_once():
        names = os.listdir(segments)
        assert len(names) == len(set(names))
        assert fixed <= set(names)
        versions.add(frozenset(names))
        return len(versions) >= 5

    with repeating(come_and_go, pause=0.03):
        daemon.wait_until(list_once)
    on_disk = set(os.listdir(empty_server.data / TABLE))
    daemon.wait_until(lambda: set(os.listdir(segments)) == on_disk)


def read_until_enough(paths, by_mmap, results):
    """Reports the digest of each (path, mtime) that it saw, or the first fault."""
    seen, reads = {}, 0
    try:
        while reads < 12_500 or len(seen) < 3 * len(paths):
            path = paths[reads % len(paths)]
            with open(path, "rb", buffering=0) as file:
                if reads % 50 < len(paths):
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                status = os.fstat(file.fileno())
                if by_mmap:
                    with mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapping:
                        data = mapping[:]
                else:
                    data = file.read(100) + file.read()
                assert len(data) == status.st_size == os.fstat(file.fileno()).st_size, path
            if (path, status.st_mtime) not in seen:
                json.loads(data)
            assert seen.setdefault((path, status.st_mtime), data) == data, path
            reads += 1
        results.put({key: hashlib.sha256(data).digest() for key, data in seen.items()})
    except Exception as error:
        results.put(repr(error))


@pytest.mark.concurrent
def test_eight_readers_each_see_whole_versions(empty_server, mount):
    segments = fill(empty_server.data, 60)
    daemon = mount(empty_server.data).wait_idle()
    table = daemon.tables / TABLE
    paths = [daemon.tables / "summary.json", table / "size.json", table / "indexSizeBreakdown.json"]

    results = multiprocessing.Queue()
    for number in range(8):
        arguments = (paths, number % 2, results)
        multiprocessing.Process(target=read_until_enough, args=arguments, daemon=True).start()
    with repeating(lambda n: replace(segments[n % 60], 100 + 7 ** (n % 6) + n), pause=0.03):
        reports = [results.get(timeout=120) for _ in range(8)]

    versions = {}
    for report in reports:
        assert isinstance(report, dict), report
        for key, digest in report.items():
            assert versions.setdefault(key, digest) == digest

    def is_fresh():
        exported = segstat("cat", f"{TABLE}/size.json", empty_server.data, text=False).stdout
        return daemon.read(f"{TABLE}/size.json") == exported

    daemon.wait_until(is_fresh)


def test_figures_are_new_once_status_says_so(empty_server, mount):
    fill(empty_server.data, 1)
    daemon = mount(empty_server.data).wait_idle()
    for count in (2, 3, 4):
        run("tar", "-cf", "/dev/zero", "-C", daemon.tables, TABLE, "summary.json")
        Segment(f"t_{count}").write(empty_server.data / TABLE)
        deadline = time.monotonic() + 60
        while (status := daemon.json("status.json"))["segments"] < count or status[
            "pendingSegments"
        ]:
            assert time.monotonic() < deadline
        assert daemon.json(f"{TABLE}/indexSizeBreakdown.json")["totalSegments"] == count
        assert len(os.listdir(daemon.tables / TABLE / "segments")) == count
