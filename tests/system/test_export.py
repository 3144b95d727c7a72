"""segstat export, once and with --watch."""

import os
import shutil
import signal
import socket
import stat
import time

import pytest

from harness.programs import DEADLINE_SECONDS, SEGSTAT, cat_json, run, segstat
from harness.segments import Segment, add_index, index_sizes, reloading
from harness.sources import NEED_DATA_OR_DAEMON, export, read_tree, take_inventory

STATUS_FILES = {"status.json", "status.prom"}
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change owners and mount")


@pytest.fixture
def data(empty_server):
    for table, name in [("t_OFFLINE", "s0"), ("t_OFFLINE", "s1"), ("u_OFFLINE", "s0")]:
        Segment(name).write(empty_server.data / table)
    return empty_server.data


@pytest.fixture
def to(tmp_path):
    return tmp_path / "deep/out"


def identities(tables):
    return {
        str(path.relative_to(tables)): (path.stat().st_ino, path.stat().st_ctime_ns)
        for path in tables.rglob("*")
        if path.is_file()
    }


def owners_and_modes(tables):
    statuses = [path.stat() for path in [tables, *tables.rglob("*")]]
    return {(status.st_uid, status.st_gid, stat.filemode(status.st_mode)) for status in statuses}


def assert_refused(to, data, complaint="export did not make it"):
    before = read_tree(to)
    for options in [[], ["--watch"]]:
        assert complaint in segstat("export", *options, "--to", to, data, status=1).stderr
    assert read_tree(to) == before


def test_an_export_has_the_files_of_a_mount(mount, server, to):
    tree = mount(*server.source).wait_idle()
    exported = read_tree(export(to, *server.source))
    tree.wait_until(lambda: read_tree(tree.tables, without=STATUS_FILES) == exported)


def test_only_what_changed_is_replaced(data, to):
    tables = export(to, data)
    before = identities(tables)
    assert identities(export(to, data)) == before

    add_index(data / "t_OFFLINE/s0", "id", "range_index", 500)
    after = identities(export(to, data))
    replaced = {path for path in before if after[path][0] != before[path][0]}
    assert {"summary.json", "t_OFFLINE/size.json", "t_OFFLINE/segments/s0/stats.json"} <= replaced
    assert not [path for path in replaced if "u_OFFLINE" in path or "/s1/" in path]
    assert read_tree(tables) == read_tree(export(to / "fresh", data))


def test_each_version_has_a_later_second_and_none_is_ahead_of_the_clock(data, to):
    seconds = []
    for index in ["range_index", "json_index", "h3_index"]:
        add_index(data / "t_OFFLINE/s0", "id", index, 500)
        tables = export(to, data)
        assert max(path.stat().st_mtime for path in tables.rglob("*")) <= time.time()
        seconds.append(int((tables / "summary.json").stat().st_mtime))
    assert seconds[0] < seconds[1] < seconds[2]

    os.utime(tables / "summary.json", (4e9, 4e9))
    shutil.rmtree(data / "u_OFFLINE")
    assert (export(to, data) / "summary.json").stat().st_mtime <= time.time()


def test_what_has_gone_is_removed(data, to):
    export(to, data)
    shutil.rmtree(data / "u_OFFLINE")
    shutil.rmtree(data / "t_OFFLINE/s1")
    for i, options in enumerate([[], ["--compression=off"], ["--no-segments"], []]):
        tree = read_tree(export(to, *options, data))
        assert tree == read_tree(export(to / str(i), *options, data))
        assert ("t_OFFLINE/segments" in tree) == (options != ["--no-segments"])


def test_other_peoples_files_stay(data, to):
    tables = export(to, data)
    theirs = [tables / name for name in ["mine.prom", "notes/size.json", "u_OFFLINE/notes.txt"]]
    for path in theirs:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    shutil.rmtree(data / "u_OFFLINE")
    export(to, data)
    assert [path.read_text() for path in theirs] == ["mine"] * 3
    assert os.listdir(tables / "u_OFFLINE") == ["notes.txt"]


def test_a_directory_that_export_did_not_make_is_refused(data, to):
    (to / "tables").mkdir(parents=True)
    (to / "tables/summary.json").write_text("mine")
    assert_refused(to, data)


def test_so_is_one_that_took_the_place_of_an_export(data, to, tmp_path):
    tables = export(to, data)
    shutil.copytree(tables, tmp_path / "copy")
    shutil.rmtree(tables)
    shutil.copytree(tmp_path / "copy", tables)
    assert_refused(to, data)


def test_so_is_a_symlink(data, to, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    shutil.rmtree(export(to, data))
    (to / "tables").symlink_to(tmp_path / "elsewhere")
    assert_refused(to, data)
    assert os.listdir(tmp_path / "elsewhere") == []


def test_so_are_a_mount_and_a_copy_of_it(mount, data, to):
    shutil.rmtree(export(data, data))
    mounted = mount(data)
    assert "is a mount point" in segstat("export", "--to", data, data, status=1).stderr
    to.mkdir(parents=True)
    run("cp", "-a", mounted.tables, to)
    assert_refused(to, data)
    run("chmod", "-R", "u+w", to)


@pytest.mark.parametrize("copy", ["cp -a", "cp -r", "mv"])
def test_a_copy_of_an_export_is_an_export(copy, data, to, tmp_path):
    export(to, data)
    run(*copy.split(), to, tmp_path / "copy")
    shutil.rmtree(data / "u_OFFLINE")
    assert read_tree(export(tmp_path / "copy", data)) == read_tree(export(tmp_path / "new", data))


def test_a_bad_source_leaves_the_target_alone(data, to):
    segstat("export", "--to", to, "-", status=1)
    assert not to.exists()
    before = identities(export(to, data))
    segstat("export", "--to", to, "-", status=1)
    assert identities(to / "tables") == before


def test_no_link_in_the_tree_is_followed(data, to, tmp_path):
    tables, outside = export(to, data), tmp_path / "outside"
    expected = read_tree(tables)
    outside.mkdir()
    (outside / "size.json").write_text("precious")
    for name in ["u_OFFLINE", "t_OFFLINE/segments/s0"]:
        shutil.rmtree(tables / name)
        (tables / name).symlink_to(outside)
    (tables / "gone_OFFLINE").symlink_to(outside)
    (tables / "summary.json").unlink()
    (tables / "summary.json").symlink_to(outside / "size.json")
    (tables / "README").unlink()
    (tables / "README").hardlink_to(outside / "size.json")

    assert read_tree(export(to, data), without={"gone_OFFLINE"}) == expected
    assert read_tree(outside) == {"size.json": b"precious"}


def test_a_killed_exporters_files_are_cleared(data, to):
    export(to, data)
    (to / ".segstat-export/0.tmp").touch()
    shutil.rmtree(data / "u_OFFLINE")
    export(to, data)
    assert sorted(os.listdir(to / ".segstat-export")) == ["lock", "marker"]


def test_exporting_into_the_data_directory_changes_no_figure(data):
    usage = cat_json("diskUsage.json", data)
    before = identities(export(data, data))
    assert cat_json("diskUsage.json", data) == usage
    assert identities(export(data, data)) == before


def test_the_tree_is_as_readable_as_the_data(data, to):
    me = os.geteuid(), os.getegid()
    for path in [data, *data.iterdir()]:
        path.chmod(0o755)
    for mode, directory, file in [
        (0o755, "drwxr-xr-x", "-r--r--r--"),
        (0o700, "drwx------", "-r--------"),
        (0o750, "drwxr-x---", "-r--r-----"),
    ]:
        (data / "u_OFFLINE").chmod(mode)
        expected = {(*me, directory), (*me, file)}
        assert owners_and_modes(export(to, data, umask=0o077)) == expected
        assert owners_and_modes(export(to / "again", to / "tables")) == expected


@pytest.mark.parametrize(
    ("mode", "umask", "expected"),
    [(0o644, 0o022, 0o755), (0o600, 0o022, 0o700), (0o644, 0o027, 0o750)],
)
def test_or_as_its_inventory_and_the_umask(mode, umask, expected, data, to, tmp_path):
    inventory = take_inventory(tmp_path / "inventory", data)
    inventory.chmod(mode)
    assert stat.S_IMODE(export(to, inventory, umask=umask).stat().st_mode) == expected


@as_root
@pytest.mark.parametrize(
    ("user", "groups", "expected"),
    [
        (0, [], (4001, 4002, "drwxr-x---")),
        (4003, [4002], (4003, 4002, "drwxr-x---")),
        (4001, [], (4001, 4004, "drwx------")),
    ],
)
def test_owner_and_group_are_given_where_permitted(user, groups, expected, public_path):
    data, to = public_path / "data", public_path / "out"
    Segment("s").write(data / "t_OFFLINE")
    run("chown", "-R", "4001:4002", data)
    run("chmod", "-R", "u=rwX,g=rX,o=", data)
    to.mkdir()
    os.chown(to, user, 4004)
    program = shutil.copy(SEGSTAT, public_path)
    run(program, "export", "--to", to, data, user=user, group=4004, extra_groups=groups)
    file_mode = expected[2].translate(str.maketrans("dwx", "---"))
    assert owners_and_modes(to / "tables") == {expected, (*expected[:2], file_mode)}


def wait_for_match(watch, data):
    def matches():
        fresh = read_tree(export(data.parent / "fresh", data), without=NEED_DATA_OR_DAEMON)
        return read_tree(watch.tables, without=NEED_DATA_OR_DAEMON) == fresh

    watch.wait_until(matches, "the files of a fresh export")


def test_watch_follows_the_data_and_touches_only_what_changed(watched_export, data, to):
    watch = watched_export(data, to=to).wait_idle()
    wait_for_match(watch, data)
    # It would be put right if the exporter so much as looked.
    bystander = watch.tables / "t_OFFLINE/segments/s1/stats.json"
    bystander.unlink()
    bystander.write_text("unread")

    with reloading(data / "t_OFFLINE/s0") as path:
        add_index(path, "id", "range_index", 500)
    watch.wait_until(lambda: ("id", "range_index") in index_sizes(watch.stats("t_OFFLINE", "s0")))
    assert bystander.read_text() == "unread"

    shutil.rmtree(data / "t_OFFLINE/s1")
    shutil.rmtree(data / "u_OFFLINE")
    for table in ["t_OFFLINE", "v_REALTIME"]:
        Segment("a").write(data / table)
    wait_for_match(watch, data)

    data.chmod(0o700)
    watch.wait_until(
        lambda: all(m.endswith("------") for _, _, m in owners_and_modes(watch.tables))
    )


def test_watch_starts_over_if_its_tree_is_removed(watched_export, data, to):
    watch = watched_export(data, to=to).wait_idle()
    to.rename(to.with_name("moved"))
    Segment("s2").write(data / "t_OFFLINE")
    wait_for_match(watch, data)


def test_a_second_exporter_is_refused(watched_export, data, to):
    watched_export(data, to=to)
    for options in [[], ["--watch", "--no-state"]]:
        assert "another export" in segstat("export", *options, "--to", to, data, status=1).stderr


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT])
def test_watch_tells_systemd_and_stops_cleanly(
    signal_number, watched_export, data, to, public_path
):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(public_path / "notify"))
        systemd.settimeout(DEADLINE_SECONDS)
        watch = watched_export(data, to=to, env={"NOTIFY_SOCKET": systemd.getsockname()})
        assert systemd.recv(100) == b"READY=1"
        assert watch.json("summary.json")["totalSegments"] == 3
        watch.process.send_signal(signal_number)
        assert systemd.recv(100) == b"STOPPING=1"
    assert watch.process.wait(DEADLINE_SECONDS) == 0
    assert sorted(os.listdir(to / ".segstat-export")) == ["lock", "marker"]


@as_root
def test_watch_outlasts_a_full_disk(watched_export, data, to, cleanup):
    to.mkdir(parents=True)
    if run("mount", "-t", "tmpfs", "-o", "size=2m", "small", to, status=None).returncode != 0:
        pytest.skip("cannot mount a tmpfs")
    cleanup.callback(run, "umount", to)
    watch = watched_export(data, to=to).wait_idle()
    wait_for_match(watch, data)

    run("dd", "if=/dev/zero", f"of={to}/filler", "bs=4k", status=1)
    assert "No space left" in segstat("export", "--to", to / "once", data, status=1).stderr
    for name in ["s2", "s3"]:
        Segment(name).write(data / "t_OFFLINE")
    watch.wait_until(lambda: "No space left on device; will keep trying" in watch.log)
    assert watch.json("summary.json")["totalSegments"] == 3
    shutil.rmtree(data / "t_OFFLINE/s2")

    (to / "filler").unlink()
    wait_for_match(watch, data)
    watch.wait_until(lambda: "is up to date again" in watch.log)
