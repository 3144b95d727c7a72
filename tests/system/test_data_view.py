"""segstatfs -o data: the data directory, read-only, with `tables` in it."""

import contextlib
import errno
import mmap
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.faults import Disk
from harness.mount import Mount, mounts_under
from harness.mounting import NOBODY, TABLE, as_user, fill, needs_root, replace_and_wait
from harness.programs import DEADLINE_SECONDS, freeze, is_running, run, strace, wait_until

MEGABYTE = 1 << 20
PAYLOAD = random.Random(1).randbytes(3 * MEGABYTE + 5)


@pytest.fixture
def data(public_path):
    fill(public_path / "data", 2)
    (public_path / "view").mkdir()
    run("chmod", "-R", "a+rX", public_path)
    return public_path / "data"


@pytest.fixture
def view(data, mount):
    """view(OPTION...) mounts the view of `data`."""

    def start(*arguments, **options):
        return mount("-o", "data", *arguments, data, at=data.parent / "view", **options)

    return start


def describe(root):
    def one(path):
        s = path.lstat()
        target = os.readlink(path) if path.is_symlink() else None
        times = s.st_mtime_ns, s.st_ctime_ns
        return s.st_mode, s.st_uid, s.st_gid, s.st_ino, s.st_nlink, s.st_blocks, times, target

    paths = {path.relative_to(root): path for path in [root, *root.rglob("*")]}
    return {name: one(path) for name, path in paths.items() if name.parts[:1] != ("tables",)}


def open_files(daemon):
    targets = []
    for link in Path(f"/proc/{daemon.pid}/fd").iterdir():
        try:
            targets.append(os.readlink(link))
        except FileNotFoundError:
            continue
    return targets


@needs_root
def test_keeps_modes_owners_times_and_links(data, view):
    odd = data / os.fsdecode(b"odd \n\xff" + b"x" * 249)
    odd.write_bytes(PAYLOAD)
    os.chown(odd, 1, 2)
    odd.chmod(0o2640)
    os.utime(odd, ns=(1, 1_234_567_890_123_456_789))
    os.link(odd, data / TABLE / "hard")
    os.mkfifo(data / "fifo")
    (data / "relative").symlink_to(TABLE)
    (data / "dangling").symlink_to("/no/such/file")
    root = view("--no-state").root
    assert describe(root) == describe(data)
    assert (root / odd.name).read_bytes() == PAYLOAD


def test_keeps_holes(data, view):
    with open(data / "sparse", "wb") as file:
        file.seek(8 * MEGABYTE)
        file.write(b"x" * 4096)
        file.truncate(16 * MEGABYTE)
    daemon = view()

    def layout(path):
        with open(path, "rb") as file:
            start = os.lseek(file.fileno(), 0, os.SEEK_DATA)
            return start, os.lseek(file.fileno(), start, os.SEEK_HOLE)

    assert layout(daemon.tables / "README") == (0, len(daemon.read("README")))
    assert layout(daemon.root / "sparse") == layout(data / "sparse")


def test_is_read_only(data, view):
    root = view().root
    metadata = root / TABLE / "t_0/v3/metadata.properties"
    for attempt in (lambda: metadata.open("r+"), metadata.unlink, (root / "new").mkdir):
        with pytest.raises(OSError) as refusal:
            attempt()
        assert refusal.value.errno == errno.EROFS


@pytest.mark.concurrent
def test_follows_changes_underneath(data, view):
    (data / "file").write_text("one")
    daemon = view()
    root = daemon.root
    assert (root / "file").read_text() == "one"
    assert not (root / "new").exists()

    (data / "new").write_text("longer")
    assert (root / "new").read_text() == "longer"
    (data / "new").rename(data / "file")
    assert (root / "file").read_text() == "longer"
    assert "new" not in os.listdir(root)

    (data / "file").write_text("rewritten in place")
    wait_until(lambda: (root / "file").read_text() == "rewritten in place")
    replace_and_wait(daemon, data / TABLE / "t_0", 1000)
    run("diff", "-r", data / TABLE, root / TABLE)


@pytest.mark.concurrent
def test_reader_outlives_a_rename_and_a_deletion_and_then_frees_the_space(data, view):
    segment = data / TABLE / "t_0"
    (segment / "big").write_bytes(PAYLOAD)
    daemon = view()
    directory = os.open(daemon.root / TABLE / "t_0", os.O_RDONLY)
    segment = segment.rename(data.parent / "data" / TABLE / "t_0.segment.tmp")
    with open(os.open("big", os.O_RDONLY, dir_fd=directory), "rb") as file:
        os.close(directory)
        shutil.rmtree(segment)
        wait_until(lambda: os.fstat(file.fileno()).st_nlink == 0)
        assert file.read() == PAYLOAD
    wait_until(lambda: not any("t_0" in target for target in open_files(daemon)))


def test_reaches_nothing_outside(data, view, public_path, cleanup):
    (public_path / "outside/inner").mkdir(parents=True)
    (public_path / "outside/inner/secret").write_text("secret")
    (data / "swapped/inner").mkdir(parents=True)
    root = view().root
    held = os.open(root / "swapped/inner", os.O_PATH)
    cleanup.callback(os.close, held)

    (data / "swapped").rename(data / "moved")
    (data / "swapped").symlink_to(public_path / "outside")
    with pytest.raises(OSError) as refusal:
        os.open("secret", os.O_RDONLY, dir_fd=held)
    assert refusal.value.errno in (errno.ESTALE, errno.ENOENT)
    wait_until((root / "swapped").is_symlink)


@needs_root
def test_others_get_what_the_modes_allow(data, view):
    (data / "public").write_text("public")
    (data / "private").write_text("private")
    (data / "public").chmod(0o644)
    (data / "private").chmod(0o600)
    root = view("-o", "allow_other,umask=0").root
    assert (root / "private").read_text() == "private"
    assert run(*as_user(), "cat", root / "public").stdout == "public"
    assert "Permission denied" in run(*as_user(), "cat", root / "private", status=1).stderr


def test_tables_shadows_the_datas_own_and_other_mounts_are_left_out(data, view, mount, public_path):
    mount("--no-state", "--server=in-place", data)
    fill(public_path / "other", 1)
    (data / "nested").mkdir()
    mount(public_path / "other", at=data / "nested")
    daemon = view("--no-state", "--server=view")
    assert sorted(os.listdir(daemon.root)) == [TABLE, "tables"]
    assert not (daemon.root / "nested").exists()
    assert daemon.json("status.json")["server"] == "view"


def test_walk_needs_few_descriptors(data, view):
    for number in range(1500):
        (data / "many" / str(number)).mkdir(parents=True)
        (data / "many" / str(number) / "file").write_text(str(number))
    daemon = view(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)))
    run("diff", "-r", data / "many", daemon.root / "many")


def test_reading_the_ledger_leaves_the_daemon_its_locks(data, view):
    daemon = view().wait_idle()

    def locks():
        rows = (line.split() for line in Path("/proc/locks").read_text().splitlines())
        return {row[5] for row in rows if row[4] == str(daemon.pid)}

    before = locks()
    assert before
    for path in (daemon.root / ".segstat").iterdir():
        path.read_bytes()
    os.statvfs(daemon.root)
    replace_and_wait(daemon, data / TABLE / "t_0", 1000)
    assert locks() >= before


def test_backups_do_not_keep_the_files_that_the_ledger_has_replaced(data, view):
    daemon = view()
    for number in range(5):
        name = f".segstat/replaced-{number}"
        (data / name).write_bytes(b"x")
        (daemon.root / name).read_bytes()
        (data / name).unlink()

    def count_kept():
        links = [os.readlink(fd) for fd in Path(f"/proc/{daemon.pid}/fd").iterdir()]
        return sum("replaced-" in link for link in links)

    daemon.wait_until(lambda: count_kept() == 1)


@needs_root
def test_reads_bypass_the_daemon_where_the_kernel_can(data, view):
    if "fuse_passthrough_open" not in Path("/proc/kallsyms").read_text():
        pytest.skip("this kernel has no FUSE passthrough")
    (data / "big").write_bytes(PAYLOAD)
    daemon = view()
    path = daemon.root / "big"
    with open(path, "rb") as first, open(path, "rb") as second, ThreadPoolExecutor() as pool:
        mapping = mmap.mmap(second.fileno(), 0, prot=mmap.PROT_READ)
        with daemon.paused():
            reading = pool.submit(os.pread, first.fileno(), len(PAYLOAD), 0)
            assert reading.result(timeout=30) == PAYLOAD
        assert mapping[:] == PAYLOAD
        mapping.close()


@needs_root
def test_unprivileged_view_serves_the_data_itself(data, namespace):
    (data / "big").write_bytes(PAYLOAD)
    root = data.parent / "view"
    run("chown", "-R", f"{NOBODY}:{NOBODY}", data, root)
    namespace.run(*as_user(), "segstatfs", "--data", data, root)
    assert namespace.run(*as_user(), "cat", root / "big", text=False).stdout == PAYLOAD
    namespace.run(*as_user(), "diff", "-r", data / TABLE, root / TABLE)


@needs_root
def test_a_bad_sector_is_an_error_and_not_the_end_of_the_file(data, namespace, tmp_path):
    """A loop device that ends inside the file stands in for the disk."""
    image, root = tmp_path / "image", data.parent / "view"
    (tmp_path / "files").mkdir()
    (tmp_path / "files/big").write_bytes(PAYLOAD)
    (tmp_path / "files/big").chmod(0o644)
    run("mkfs.ext4", "-q", "-b", "4096", "-d", tmp_path / "files", image, "32M")
    (data / "disk").mkdir()
    run("chown", "-R", f"{NOBODY}:{NOBODY}", data, root)
    if (trial := namespace.run("mount", "-o", "loop,ro", image, data / "disk", status=None)).stderr:
        pytest.skip(f"needs a loop device: {trial.stderr}")
    device = namespace.run("findmnt", "-no", "SOURCE", data / "disk").stdout.strip()
    os.truncate(image, image.read_bytes().index(PAYLOAD[5 * 4096 : 6 * 4096]))
    run("losetup", "--set-capacity", device)

    namespace.run(*as_user(), "segstatfs", "--data", "--no-state", data, root)
    # The page cache would split the request, and might do so at the bad sector.
    copy = ["dd", f"if={root}/disk/big", "iflag=direct", "bs=128K", "count=1"]
    for reader in (copy, ["cat", root / "disk/big"]):
        result = namespace.run(*as_user(), *reader, text=False, status=1)
        assert b"Input/output error" in result.stderr
        assert PAYLOAD.startswith(result.stdout)


@pytest.mark.parametrize("cause", [errno.ENOSYS, 524], ids=["ENOSYS", "ENOTSUPP"])
def test_errors_that_fuse_cannot_carry_become_eio(cause, data, fuse, tmp_path, cleanup):
    (data / "file").write_text("text")
    daemon = Mount("-o", "data", "--no-state", data, at=data.parent / "view")
    trace = strace(tmp_path / "trace", "-D")
    daemon.command[:0] = [*trace, "-P", data / "file", "-e", f"inject=lseek:error={cause}"]
    seek = "import os, sys; os.lseek(os.open(sys.argv[1], os.O_RDONLY), 0, os.SEEK_DATA)"
    with contextlib.closing(daemon):
        command = [sys.executable, "-c", seek, daemon.start().root / "file"]
        reader = cleanup.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
        wait_until(lambda: reader.poll() is not None)
    assert b"Input/output error" in reader.stderr.read()


@pytest.mark.concurrent
@pytest.mark.usefixtures("stuck_threads")
def test_hung_disk_stops_neither_the_statistics_nor_sigterm(data, mount, public_path, cleanup):
    disk, root = public_path / "disk", public_path / "view"
    disk.mkdir()
    uncached = "attr_timeout=0,entry_timeout=0"
    bindfs = subprocess.Popen(["bindfs", "-f", "--no-allow-other", "-o", uncached, data, disk])
    cleanup.callback(bindfs.wait)
    cleanup.callback(bindfs.terminate)
    wait_until(lambda: mounts_under(disk))
    daemon = mount("-o", "data", "--no-state", disk, at=root).wait_idle()

    freeze(bindfs)
    readers = [
        subprocess.Popen(["stat", root / str(i)], stderr=subprocess.DEVNULL) for i in range(40)
    ]
    for reader in readers:
        cleanup.callback(reader.wait)
    cleanup.callback(bindfs.send_signal, signal.SIGCONT)
    wait_until(lambda: len(os.listdir(f"/proc/{daemon.pid}/task")) > len(readers))

    run("stat", "--cached=never", root)
    run("stat", "--file-system", root)
    assert "t_1" in run("cat", daemon.tables / TABLE / "segments/t_1/stats.json").stdout
    daemon.process.terminate()
    wait_until(lambda: not is_running(daemon.pid), "SIGTERM to end it")
    assert mounts_under(root) == []

    # Not even exit() ends the wait for a request that bindfs took before it froze.
    bindfs.send_signal(signal.SIGCONT)
    assert daemon.process.wait(DEADLINE_SECONDS) == 0


@pytest.mark.concurrent
def test_a_lookup_that_hangs_holds_up_no_other(data, mount, public_path, cleanup):
    (data / "slow").mkdir()
    (data / "fresh").touch()
    disk = Disk(data / "slow")
    cleanup.callback(disk.close)
    root = public_path / "view"
    mount("-o", "data", "--no-state", data, at=root).wait_idle()

    disk.hang()
    time.sleep(1.1)  # until the kernel's attributes expire
    with subprocess.Popen(["stat", root / "slow"], stdout=subprocess.DEVNULL) as stuck:
        try:
            time.sleep(0.5)
            other = subprocess.Popen(["stat", root / "fresh"], stdout=subprocess.DEVNULL)
            cleanup.callback(other.wait)
            wait_until(lambda: other.poll() == 0)
            assert stuck.poll() is None
        finally:
            disk.recover()
