"""Who may read the tree and mount it, and what a daemon run by root refuses to follow."""

import os
import stat

import pytest

from harness.mount import mounts_under
from harness.mounting import NOBODY, TABLE, as_user, fill, needs_root
from harness.programs import parse_json, run, segstatfs, wait_until
from harness.segments import Segment, write_tier_file
from harness.sources import export, take_inventory

pytestmark = needs_root

DAEMON = 1
STATS = f"{TABLE}/segments/t_0/stats.json"


@pytest.fixture
def data(public_path):
    fill(public_path / "data", 1)
    run("chmod", "-R", "a+rX", public_path)
    return public_path / "data"


def can_read(path, **user):
    return run(*as_user(**user), "cat", path, status=None).returncode == 0


def styles(tables):
    found = (path.stat() for path in [tables, *tables.rglob("*")])
    return {(s.st_uid, s.st_gid, stat.filemode(s.st_mode)) for s in found}


def test_others_read_the_tree_of_a_public_directory(data, mount):
    os.chown(data, DAEMON, DAEMON)
    daemon = mount(data)
    assert can_read(daemon.tables / STATS)
    assert styles(daemon.tables) == {(DAEMON, DAEMON, "dr-xr-xr-x"), (DAEMON, DAEMON, "-r--r--r--")}


@pytest.mark.parametrize("private", [".", TABLE])
@pytest.mark.parametrize("options", ["allow_other", "allow_other,data"])
def test_others_are_kept_out_of_a_private_one(data, mount, public_path, private, options):
    run("chown", "-R", str(DAEMON), data)
    (data / private).chmod(0o700)
    (public_path / "x").mkdir()
    daemon = mount("-o", options, data, at=public_path / "x")
    for path in ("summary.json", STATS):
        assert can_read(daemon.tables / path, uid=DAEMON)
        assert not can_read(daemon.tables / path)
    run(*as_user(), "ls", daemon.tables, status=2)


@pytest.fixture
def parent(public_path):
    """A directory two levels above a data directory, an inventory and a tree, which are public."""
    inner = public_path / "parent/inner"
    fill(inner / "data", 1)
    export(inner, take_inventory(inner / "inventory", inner / "data"))
    (public_path / "link").symlink_to(inner)
    (public_path / "x").mkdir()
    run("chmod", "-R", "a+rX", public_path)
    return inner.parent


@pytest.mark.parametrize("source", ["data", "tables", "inventory", "-"])
def test_an_export_is_as_private_as_the_parents_of_its_source(parent, public_path, source):
    def exported_mode(to):
        with open(parent / "inner/inventory") as inventory:
            tables = export(to, source, stdin=inventory, cwd=public_path / "link", umask=0o022)
        return stat.S_IMODE((tables / STATS).stat().st_mode)

    for mode, group, expected in [
        (0o700, 0, 0o400),
        (0o710, 0, 0o440),
        (0o750, DAEMON, 0o400),
        (0o711, DAEMON, 0o444),
    ]:
        os.chown(parent, 0, group)
        parent.chmod(mode)
        assert exported_mode(public_path / "new/out") == expected
        # The same parent protects this copy.
        assert exported_mode(parent / "out") == 0o444


@pytest.mark.parametrize("kind", ["allow_other", "allow_other,data", "export"])
def test_a_daemon_follows_the_privacy_of_a_parent(parent, public_path, mount, watched_export, kind):
    data, out = public_path / "link/data", public_path / "x"
    parent.chmod(0o700)
    daemon = watched_export(data, to=out) if kind == "export" else mount("-o", kind, data, at=out)
    paths = [daemon.tables / STATS]
    if "data" in kind:
        paths.append(out / TABLE / "t_0/v3/metadata.properties")
    assert all(path.read_bytes() and not can_read(path) for path in paths)

    for mode, readable in [(0o755, True), (0o700, False)]:
        parent.chmod(mode)
        # Without a change to publish, the daemon would check only at its next heartbeat.
        Segment(f"s{mode}").write(data / TABLE)
        daemon.wait_until(lambda wanted=readable: all(can_read(path) == wanted for path in paths))


def test_mount_elsewhere_is_the_mounters_alone_by_default(data, mount, public_path):
    (public_path / "x").mkdir()
    daemon = mount(data, at=public_path / "x")
    assert daemon.read("README")
    assert not can_read(daemon.tables / "README")


def test_chmod_and_chown_take_effect_while_mounted(data, mount):
    daemon = mount(data)
    assert can_read(daemon.tables / STATS)
    assert styles(daemon.tables) == {(0, 0, "dr-xr-xr-x"), (0, 0, "-r--r--r--")}

    (data / TABLE).chmod(0o700)
    os.chown(data, DAEMON, DAEMON)
    private = {(DAEMON, DAEMON, "dr-x------"), (DAEMON, DAEMON, "-r--------")}
    daemon.wait_until(lambda: styles(daemon.tables) == private)
    assert not can_read(daemon.tables / STATS)

    (data / TABLE).chmod(0o755)
    daemon.wait_until(lambda: can_read(daemon.tables / STATS))


def test_recursive_chown_and_chmod_of_the_data_succeed(data, mount):
    daemon = mount(data)
    for command in (f"chown {DAEMON}:{DAEMON}", "chmod g+w,o-rx", f"chgrp {NOBODY}"):
        run(*command.split(), "-R", data)
    expected = {(DAEMON, NOBODY, "dr-xr-x---"), (DAEMON, NOBODY, "-r--r-----")}
    daemon.wait_until(lambda: styles(daemon.tables) == expected)

    # On the tree alone, they change nothing.
    run("chown", "-R", "0:0", daemon.tables)
    run("chmod", "-R", "7777", daemon.tables)
    assert styles(daemon.tables) == expected


@pytest.mark.parametrize("mounter", [[], as_user()], ids=["root", "owner"])
def test_the_owner_may_run_them_too(data, namespace, mounter):
    run("chown", "-R", f"{NOBODY}:{NOBODY}", data)
    namespace.run(*mounter, "segstatfs", "--no-state", data)
    for command in (f"chown {NOBODY}:{NOBODY}", f"chgrp {NOBODY}", "chmod u+w,o-rx"):
        namespace.run(*as_user(), *command.split(), "-R", data)
    namespace.run(*as_user(), "touch", data / "tables/README", status=1)


def test_uid_gid_and_umask_override(data, mount):
    daemon = mount("-o", f"uid=daemon,gid={NOBODY}", "--umask=027", data)
    assert styles(daemon.tables) == {(DAEMON, NOBODY, "dr-xr-x---"), (DAEMON, NOBODY, "-r--r-----")}
    assert can_read(daemon.tables / STATS)
    assert not can_read(daemon.tables / STATS, gid=DAEMON)


@pytest.mark.parametrize("point", [None, "data/tables", "data/tables/", "link", "link/."])
def test_follows_no_symlink_at_the_mount_point(data, fuse, public_path, point):
    (public_path / "target").mkdir()
    for link in (data / "tables", public_path / "link"):
        link.symlink_to(public_path / "target")
    arguments = [f"{public_path}/{point}"] if point else []
    assert "symbolic link" in segstatfs(data, *arguments, status=1).stderr
    assert mounts_under(public_path) == []


def test_follows_no_symlink_in_place_of_the_ledger(data, mount, public_path):
    target = public_path / "target"
    target.mkdir()
    daemon = mount(data).wait_idle()
    names = os.listdir(data / ".segstat")
    daemon.stop()

    def try_to_mount():
        if segstatfs(data, status=None).returncode == 0:
            assert daemon.json("status.json")["ledger"]["state"] != "ok" or not any(
                path.is_symlink() for path in [data / ".segstat", *(data / ".segstat").iterdir()]
            )
            pid = daemon.json("status.json")["pid"]
            run("umount", daemon.tables)
            wait_until(lambda: not os.path.exists(f"/proc/{pid}/cwd"))
        assert os.listdir(target) == []

    assert names
    for name in names:
        (data / ".segstat" / name).unlink(missing_ok=True)
        (data / ".segstat" / name).symlink_to(target / name)
    try_to_mount()

    (data / ".segstat").rename(public_path / "old")
    (data / ".segstat").symlink_to(target)
    try_to_mount()


def test_follows_no_tier_path_to_another_table_or_segment(data, mount, public_path):
    strays = {
        "t_1": Segment("t_1").write(public_path / "cold/other_OFFLINE"),
        "t_2": Segment("other").write(public_path / "cold" / TABLE),
    }
    for name, path in strays.items():
        write_tier_file(data / TABLE / f"{name}.tier", "cold", path)
    daemon = mount(data).wait_idle()
    sizes = daemon.json(f"{TABLE}/indexSizeBreakdown.json")["indexSizeBreakdown"]
    assert sizes["bloom_filter"]["sizePerReplicaInBytes"] == 128
    blamed = {problem["segmentName"] for problem in daemon.json("problems.json")["problems"]}
    assert set(strays) <= blamed


@pytest.mark.parametrize("restored", [False, True])
def test_unprivileged_user_mounts_and_unmounts(data, namespace, restored):
    if restored:
        (data / "tables").mkdir(mode=0o555)
        (data / "tables/summary.json").touch()
    run("chown", "-R", f"{NOBODY}:{NOBODY}", data)

    def start():
        namespace.run(*as_user(), "segstatfs", data)
        assert namespace.mounts() == [str(data / "tables")]
        status = namespace.run(*as_user(), "cat", data / "tables/status.json").stdout
        return parse_json(status)["pid"]

    pid = start()
    stats = parse_json(namespace.run(*as_user(), "cat", data / "tables" / STATS).stdout)
    assert stats["totalDocs"] == 100
    namespace.run("kill", "-KILL", str(pid))
    wait_until(lambda: not os.path.exists(f"/proc/{pid}/cwd"))
    namespace.run("kill", "-TERM", str(start()))
    wait_until(lambda: namespace.mounts() == [])


def test_user_who_may_not_open_the_device_is_told(data, namespace):
    namespace.path(data.parent / "dev/fuse").chmod(0o600)
    complaint = namespace.run(*as_user(), "segstatfs", data, status=1).stderr
    assert "/dev/fuse: Permission denied" in complaint
