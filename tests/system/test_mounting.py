"""Starting and stopping segstatfs: options, mount points, signals and crashes."""

import mmap
import os
import signal
import socket
from pathlib import Path

import pytest

from harness.mount import mounts_under
from harness.mounting import TABLE, fill, needs_root, repeating
from harness.programs import (
    DEADLINE_SECONDS,
    SEGSTATFS,
    freeze,
    is_running,
    read_json,
    run,
    segstat,
    segstatfs,
    strace,
    wait_until,
)


@pytest.fixture
def data(empty_server):
    fill(empty_server.data, 2)
    return empty_server.data


def mount_entry(point):
    listed = run("findmnt", "-no", "SOURCE,FSTYPE,OPTIONS", "--mountpoint", point).stdout
    source, kind, options = listed.rsplit(maxsplit=2)
    return source, kind, set(options.split(","))


def test_help_and_version():
    assert "--path-map" in segstatfs("--help").stdout
    assert segstatfs("--version").stdout.split()[1] == segstat("--version").stdout.split()[1]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--bogus"], "--bogus"),
        (["-o", "bogus"], "unknown option bogus"),
        (["-o", "compression=some"], "compression=some"),
        (["-o", "umask=99"], "octal"),
        (["-o", "uid"], "needs a value"),
        (["--uid=no-such-user"], "no-such-user"),
        (["-o", "allow_other=no"], "takes no value"),
        (["-o", "data"], "needs a MOUNTPOINT"),
        (["a", "b"], "unexpected argument b"),
    ],
)
def test_wrong_usage_exits_with_2(data, arguments, complaint):
    assert complaint in segstatfs(data, *arguments, status=2).stderr


def test_data_directory_is_required(tmp_path):
    assert "data directory" in segstatfs(status=2).stderr
    assert str(tmp_path / "absent") in segstatfs(tmp_path / "absent", status=1).stderr


def test_a_name_from_disk_stays_text_in_a_complaint(tmp_path):
    (tmp_path / "a\x1b[5m\nb/t_OFFLINE").mkdir(parents=True)
    assert segstatfs(tmp_path, status=1).stderr.endswith("/a\\x1B[5m\\x0Ab\n")


def test_returns_once_serving_and_exits_when_unmounted(data, fuse):
    assert segstatfs(data).stderr == ""
    assert read_json(data / "tables" / TABLE / "indexSizeBreakdown.json")["totalSegments"] == 2
    source, kind, options = mount_entry(data / "tables")
    assert (source, kind) == (str(data), "fuse.segstatfs")
    assert {"rw", "nosuid", "nodev", "default_permissions"} <= options

    pid = read_json(data / "tables/status.json")["pid"]
    assert os.readlink(f"/proc/{pid}/cwd") == "/"
    run("fusermount3", "-u", data / "tables")
    wait_until(lambda: not is_running(pid))


def test_failure_after_the_fork_reaches_the_caller(data, mount, tmp_path):
    mount(data)
    (tmp_path / "second").mkdir()
    assert ".segstat" in segstatfs(data, tmp_path / "second", status=1).stderr
    assert mounts_under(tmp_path / "second") == []


@pytest.mark.parametrize(
    "spelling",
    [
        ["."],
        ["./", "./"],
        [".", "tables/"],
        ["../index//", "tables/."],
        [".", "../link"],
        ["../link", "."],
    ],
    ids=" ".join,
)
def test_spellings_of_in_place(data, fuse, spelling):
    (data.parent / "link").symlink_to("index")
    segstatfs(*spelling, cwd=data)
    assert mounts_under(data.parent) == [data / "tables"]
    assert (data / "tables/summary.json").is_file()


def test_elsewhere_holds_just_tables(data, mount, tmp_path):
    (tmp_path / "x").mkdir()
    daemon = mount(data, at=tmp_path / "x")
    assert os.listdir(tmp_path / "x") == ["tables"]
    assert not (tmp_path / "x" / TABLE).exists()
    assert daemon.json(f"{TABLE}/indexSizeBreakdown.json")["totalSegments"] == 2
    assert not (data / "tables").exists()
    assert mount_entry(tmp_path / "x")[2] & {"allow_other", "ro"} == {"ro"}


@pytest.mark.parametrize(
    ("point", "complaint"),
    [
        ("..", "above"),
        ("../..", "above"),
        (TABLE, "inside"),
        (f"{TABLE}/t_0/v3", "inside"),
        ("empty", "inside"),
        ("../alias/t_0", "inside"),
        ("../tier", "not empty"),
        ("../absent", "No such file"),
        ("../file", "not a directory"),
    ],
)
def test_refuses_to_hide_files(data, fuse, point, complaint):
    (data / "empty").mkdir()
    (data.parent / "alias").symlink_to(data / TABLE)
    (data.parent / "file").touch()
    fill(data.parent / "tier", 1)
    assert complaint in segstatfs(data, data / point, status=1).stderr
    assert mounts_under(data.parents[1]) == []


def test_covers_a_copy_of_the_tree_but_no_other_files(data, mount):
    fill(data / "tables", 1)
    assert "not empty" in segstatfs(data, status=1).stderr

    (data / "tables/summary.json").write_text("restored")
    daemon = mount(data)
    assert daemon.read("summary.json").startswith(b"{")
    daemon.stop()
    assert (data / "tables/summary.json").read_text() == "restored"


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_options_as_fstab_and_people_write_them(tmp_path, fuse, locale):
    data = tmp_path / "données, à \\ moi"
    fill(data, 1)
    generic = "ro,rw,noauto,nofail,_netdev,x-systemd.automount,x-systemd.after=a.mount,dev,suid,,"
    own = "Server=sérveur\\,1, DEFAULT_TIER=hot"
    arguments = ["-n", "-s", "-o", generic + own, "-o", "unheard-of", "--compression=off"]
    segstatfs(data, *arguments, env={"LC_ALL": locale})
    stats = read_json(data / "tables" / TABLE / "segments/t_0/stats.json")
    assert (stats["server"], stats["tier"]) == ("sérveur,1", "hot")
    assert not (data / "tables" / TABLE / "compressionStats.json").exists()
    assert "already mounted" in segstatfs(data, status=1).stderr
    assert "rw" in mount_entry(data / "tables")[2]


def test_generic_mount_options_are_known():
    negatable = "atime auto dev diratime exec lazytime relatime strictatime suid user".split()
    others = (
        "_netdev async auto_unmount comment=a default_permissions defaults dirsync group nofail"
    )
    names = [*negatable, *(f"no{name}" for name in negatable), *others.split()]
    segstatfs("--version", "-o", ",".join(names), "-o", "nonempty,owner,ro,rw,sync,users,X-a.b=c")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_signal_unmounts_even_with_files_open(data, mount, number):
    daemon = mount(data, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    assert daemon.read("README")  # Only a mount's first close asks the daemon.
    with open(daemon.tables / "summary.json", "rb"):
        daemon.process.send_signal(number)
        assert daemon.process.wait(30) == 0
        assert mounts_under(data) == []
    assert os.listdir(data / "tables") == []
    assert daemon.log == ""


@pytest.mark.parametrize("options", [[], ["--data"]], ids=["tree", "data"])
def test_exits_cleanly_when_an_unmount_drops_releases(options, data, mount, tmp_path):
    """Under LeakSanitizer, a handle that nothing owns would change the exit status."""
    (tmp_path / "mnt").mkdir()
    daemon = mount(*options, data, at=tmp_path / "mnt")
    listings = [os.scandir(path) for path, _, _ in os.walk(daemon.root)]
    for listing in listings:
        next(listing)
    with daemon.paused():
        for listing in listings:
            listing.close()
        run("fusermount3", "-uz", daemon.root)
    assert daemon.process.wait(DEADLINE_SECONDS) == 0


@pytest.mark.usefixtures("stuck_threads")
def test_refuses_to_stack_on_a_live_or_stopped_mount(data, mount):
    daemon = mount(data)
    assert "already mounted" in segstatfs("--no-state", data, status=1).stderr
    freeze(daemon.process)
    for spelling in (data, f"{data}/tables/"):
        assert "does not answer" in segstatfs("--no-state", data, spelling, status=1).stderr
    assert mounts_under(data) == [data / "tables"]


@needs_root
def test_failure_to_read_requests_is_no_clean_exit(data, fuse, tmp_path):
    trace = strace(tmp_path / "trace")
    fault = ["-P", "/dev/fuse", "-e", "inject=read:error=ENOMEM"]
    complaint = run(*trace, *fault, SEGSTATFS, "-f", data, status=1).stderr
    assert "segstatfs: cannot serve the mount: Cannot allocate memory" in complaint
    assert mounts_under(data) == []


def helpers_of(daemon):
    return map(int, Path(f"/proc/{daemon.pid}/task/{daemon.pid}/children").read_text().split())


@needs_root
def test_dead_mount_is_replaced(data, mount):
    daemon = mount(data)
    daemon.read("summary.json")
    for helper in helpers_of(daemon):
        os.kill(helper, signal.SIGKILL)
    daemon.kill()
    assert mounts_under(data) == [data / "tables"]
    with pytest.raises(OSError, match="not connected"):
        os.statvfs(data / "tables")

    daemon.start()
    assert mounts_under(data) == [data / "tables"]
    assert daemon.json("status.json")["pid"] == daemon.pid


@needs_root
def test_crash_leaves_no_mount(data, mount):
    daemon = mount(data)
    os.listdir(daemon.tables)
    daemon.kill()
    wait_until(lambda: mounts_under(data) == [])


def test_a_server_notices_neither_stop_nor_crash(data, mount, cleanup):
    segment = data / TABLE / "t_0"
    file = cleanup.enter_context(open(data / TABLE / "t_1/v3/columns.psf", "r+b"))
    mapping = cleanup.enter_context(mmap.mmap(file.fileno(), 0))
    steps = []

    def work(number):
        segment.rename(f"{segment}.segment.bak").rename(segment)
        mapping[-1] = number % 256
        mapping.flush()
        assert os.pread(file.fileno(), 1, len(mapping) - 1)[0] == number % 256
        assert TABLE in os.listdir(data)
        steps.append(number)

    def assert_work_goes_on():
        done = len(steps)
        wait_until(lambda: len(steps) > done + 5)

    daemon = mount(data)
    with repeating(work):
        freeze(daemon.process)
        assert_work_goes_on()
        for end in (daemon.kill, daemon.stop):
            end()
            assert_work_goes_on()
            daemon.start()
    daemon.wait_until(lambda: daemon.json(f"{TABLE}/indexSizeBreakdown.json")["totalSegments"] == 2)


def test_tells_systemd(data, mount, public_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(public_path / "notify"))
        systemd.settimeout(60)
        env = {"NOTIFY_SOCKET": str(public_path / "notify"), "WATCHDOG_USEC": "600000"}
        daemon = mount(data, env=env)
        assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        systemd.settimeout(5)
        daemon.process.terminate()
        wait_until(lambda: systemd.recv(99) == b"STOPPING=1")
        assert daemon.process.wait(30) == 0


@needs_root
def test_mount_command_and_fstab(data, namespace, tmp_path):
    (data / "tables").mkdir()
    (tmp_path / "fstab").write_text(
        f"{data} {data}/tables fuse.segstatfs noauto,nofail,x-systemd.after=a,server=a 0 0\n"
    )
    for name, arguments in (
        ("a", ["--fstab", tmp_path / "fstab", data / "tables"]),
        ("b", ["-t", "fuse.segstatfs", "-o", "server=b", data, data / "tables"]),
    ):
        namespace.run("mount", *arguments)
        status = read_json(namespace.path(data / "tables/status.json"))
        assert status["server"] == name
        namespace.run("umount", data / "tables")
        wait_until(lambda pid=status["pid"]: not is_running(pid))


@needs_root
def test_says_when_fuse_is_unavailable(data, namespace):
    namespace.run("mount", "-t", "tmpfs", "tmpfs", "/dev")
    complaint = namespace.run("segstatfs", data, status=1).stderr
    assert "/dev/fuse: No such file" in complaint
    assert "segstat export" in complaint
