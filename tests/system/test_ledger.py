"""The ledger through restarts, kills, bad disks and other processes."""

import contextlib
import errno
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import time

import pytest

from harness.disk import fingerprints
from harness.faults import Disk
from harness.ledger import assert_remembered, database, wait_for_ledger, wait_served
from harness.mount import WatchedExport
from harness.mounting import TABLE, as_user, needs_root, repeating
from harness.programs import (
    SEGSTAT,
    inventory,
    is_running,
    parse_json,
    run,
    segstat,
    segstatfs,
    strace,
    wait_until,
)
from harness.replica import Replica, problem_kinds
from harness.segments import Segment, index_sizes, remove

pytestmark = pytest.mark.concurrent

TEXT = ("url", "text_index")


@pytest.fixture
def replicas(empty_server):
    versions = {"a": "v3", "b": "v1", "c": "v3"}
    segments = [Segment(name, version=version, star_tree=90) for name, version in versions.items()]
    return [Replica(empty_server, TABLE, segment) for segment in segments]


@pytest.fixture
def state(empty_server):
    return empty_server.data / ".segstat"


@pytest.fixture
def remembered(replicas, empty_server, state):
    """Remote copies that a ledger knows, with no daemon running."""
    for _ in range(2):
        inventory(f"--state={state}", *empty_server.source)
        for replica in replicas:
            replica.lose_everything()
    return replicas


def lasting_files(daemon):
    return {path: v for path, v in fingerprints(daemon.tables).items() if "status." not in path}


def outlive_the_second():
    """A file that changed in the clock's current tick cannot be told from a later version."""
    time.sleep(1.1)


# Restarts.


@pytest.mark.parametrize("kill", [False, True])
def test_a_restart_reads_only_what_changed(kill, replicas, empty_server, mount):
    replicas[1].move("cold")
    outlive_the_second()
    daemon = mount(*empty_server.source).wait_idle()
    assert daemon.status("segmentsRead") >= 3

    daemon.restart(kill).wait_idle()
    assert (daemon.status("segments"), daemon.status("segmentsRead")) == (3, 0)

    daemon.stop()
    replicas[0].lose_everything()
    outlive_the_second()
    wait_served(daemon.start(), replicas)
    assert daemon.status("segmentsRead") == 1


@pytest.mark.parametrize("kill", [False, True])
def test_mtimes_survive_a_restart_and_only_move_forward(kill, server, mount):
    daemon = mount(*server.source).wait_idle()
    outlive_the_second()
    before = lasting_files(daemon)
    assert lasting_files(daemon.restart(kill).wait_idle()) == before

    daemon.stop()
    Segment("new").write(server.data / "events_OFFLINE")
    after = lasting_files(daemon.start().wait_idle())
    assert max(mtime for mtime, _ in after.values()) <= time.time_ns()
    for path, (mtime, digest) in before.items():
        if digest != after[path][1]:
            assert after[path][0] // 10**9 > mtime // 10**9, path
        elif "/segments/" in path or ("/" in path and not path.startswith("events_OFFLINE/")):
            assert after[path][0] == mtime, path


def test_each_version_has_a_later_second(replicas, empty_server, mount):
    daemon = mount(*empty_server.source).wait_idle()
    paths = [f"{TABLE}/segments/a/stats.json", f"{TABLE}/indexes.tsv", "summary.json"]
    versions = {path: {} for path in paths}
    for length in range(100, 160):
        replicas[0].add("id", "range_index", length)
        for path in paths:
            with open(daemon.tables / path, "rb") as file:
                content, mtime = file.read(), int(os.fstat(file.fileno()).st_mtime)
            assert mtime <= time.time()
            assert versions[path].setdefault(mtime, content) == content, path
        time.sleep(0.03)
        replicas[0].drop("id", "range_index")
    wait_served(daemon, replicas)


@pytest.mark.parametrize("seed", range(4))
def test_no_served_size_is_lost_to_a_kill(seed, empty_server, state, tmp_path):
    """An export, unlike a mount, still shows after the kill what had been served."""
    rng = random.Random(seed)
    command = [SEGSTAT, "export", "--watch", "--to", tmp_path / "out", *empty_server.source]
    whole, remote = [], []

    def was_served(replica):
        path = tmp_path / "out/tables" / TABLE / "segments" / replica.name / "stats.json"
        return (
            path.exists() and index_sizes(json.loads(path.read_text())) == replica.segment.sizes()
        )

    def send_served_away():
        for replica in list(filter(was_served, whole)):
            whole.remove(replica)
            remote.append(replica)
            rng.choice([replica.lose_everything, lambda r=replica: r.evict(r.index_files[0])])()

    for number in range(50):
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
            try:
                time.sleep(rng.expovariate(1 / 0.02))
                segment = Segment(f"s{number}", version=rng.choice(["v1", "v3"]))
                whole.append(Replica(empty_server, TABLE, segment))
                if number % 10 == 9:
                    wait_until(lambda: all(map(was_served, whole)))
                else:
                    time.sleep(rng.expovariate(1 / 0.05))
                    send_served_away()
                    time.sleep(rng.expovariate(1 / 0.02))
            finally:
                daemon.kill()
            assert (daemon.stderr.read(), daemon.wait()) == ("", -9)

        send_served_away()
        result = segstat("inventory", *empty_server.source)
        assert result.stderr == ""
        seen = {row.get("segmentName"): row for row in map(json.loads, result.stdout.splitlines())}
        for replica in remote:
            assert index_sizes(seen[replica.name]) == replica.segment.sizes(), replica

    assert (len(remote), list(state.glob("*corrupt*"))) == (50, [])
    with database(state) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def assert_read_without_complaint(state, source):
    before = fingerprints(state)
    assert segstat("inventory", *source).stderr == ""
    assert fingerprints(state) == before


@pytest.mark.parametrize(
    "is_new, call",
    [
        *itertools.product([False, True], ["pwrite64", "ftruncate", "fdatasync"]),
        *itertools.product([True], ["unlinkat", "renameat"]),
    ],
)
def test_a_kill_at_any_write_leaves_it_readable(is_new, call, remembered, state, tmp_path):
    """Random kills seldom fall between two writes, so here each has its turn."""
    server = remembered[0].server
    saved = shutil.copytree(state, tmp_path / "saved")
    Segment("unseen").write(server.data / TABLE)
    for number in itertools.count(1):
        remove(state)
        shutil.copytree(saved, state, ignore=lambda _, names: names if is_new else [])
        trace = strace("/dev/null", "-e", f"inject={call}:signal=KILL:when={number}")
        writer = run(*trace, SEGSTAT, "inventory", f"--state={state}", *server.source, status=None)

        assert_read_without_complaint(state, server.source)
        if not is_new:
            assert_remembered(remembered)
        assert segstat("inventory", f"--state={state}", *server.source).stderr == ""
        if writer.returncode != -signal.SIGKILL:
            break
    assert writer.returncode == 0 and number > 1


LOG_HEADER = bytes.fromhex("377f0682 002de218 00004000 00000000") + b"salt" * 4
BLANK_LOGS = {
    "only a header": LOG_HEADER,
    "no magic": b"garbage " * 600,
    "bad page size": LOG_HEADER[:11] + b"x" + LOG_HEADER[12:] + bytes(5000),
}


@pytest.mark.parametrize("log", BLANK_LOGS)
def test_a_log_with_no_frames_hides_no_size(log, remembered, state, mount):
    source = remembered[0].server.source
    assert (state / "ledger.db-wal").stat().st_size == 0
    (state / "ledger.db-wal").write_bytes(BLANK_LOGS[log])
    assert_read_without_complaint(state, source)
    assert_remembered(remembered)
    wait_served(mount(*source), remembered)


@pytest.mark.parametrize("days, recalled", [(6, True), (8, False)])
def test_a_segment_that_is_gone_is_kept_for_a_week(days, recalled, remembered, state, tmp_path):
    replica = remembered[0]
    source = [f"--state={state}", *replica.server.source]
    away = replica.path.rename(tmp_path / "away")
    assert "a" not in inventory(*source)
    with database(state) as db:
        db.execute("UPDATE segments SET gone_at = gone_at - ?", [days * 86400])
    inventory(*source)
    with database(state) as db:
        assert db.execute("SELECT count(*) FROM segments").fetchone() == (2 + recalled,)
    away.rename(replica.path)
    assert (index_sizes(inventory(*source)["a"]) == replica.segment.sizes()) == recalled


def test_a_dropped_table_leaves_at_the_next_start(replicas, empty_server, state, mount):
    def rows():
        with database(state) as db:
            return db.execute(
                "SELECT name FROM segments UNION ALL SELECT path FROM tier_directories"
                " UNION ALL SELECT scope FROM dates WHERE scope NOT LIKE '/%'"
            ).fetchall()

    replicas[0].move("cold")
    (empty_server.data / "empty_OFFLINE").mkdir()
    daemon = mount(*empty_server.source).wait_idle()
    for root in (empty_server.data, empty_server.root / "cold"):
        remove(root / TABLE)
    daemon.wait_until(lambda: not (daemon.tables / TABLE).exists())
    daemon.stop()
    assert len(rows()) == 6
    with database(state) as db:
        db.execute("UPDATE segments SET gone_at = gone_at - 8 * 86400")
    before = (state / "ledger.db").stat().st_ino
    daemon.start().wait_until(lambda: (state / "ledger.db").stat().st_ino != before)
    daemon.stop()
    assert rows() == [("empty_OFFLINE",)]


def test_the_ledger_follows_a_volume_to_another_path(remembered, empty_server, tmp_path):
    moved = empty_server.copy_to(tmp_path / "elsewhere")
    seen = inventory(*moved.source)
    for replica in remembered:
        replica.assert_true(seen[replica.name])
        assert seen[replica.name]["problems"][0]["path"].startswith(str(moved.data))


@pytest.mark.parametrize("option", ["--compression=off", "--compression=recorded", "--server=x"])
def test_other_settings_cost_no_memory(option, remembered, empty_server, mount):
    mount(option, *empty_server.source).wait_idle().stop()
    assert_remembered(remembered)


# Other processes.


def test_commands_read_the_ledger_and_change_no_file(replicas, empty_server, state, mount):
    daemon = mount(*empty_server.source).wait_idle()
    with daemon.paused():
        for replica in replicas:
            replica.lose_everything()
        before = fingerprints(state)
        assert_remembered(replicas)
        assert_remembered(replicas, f"--state={state}")
        assert fingerprints(state) == before
    wait_served(daemon, replicas)

    for end in (daemon.kill, lambda: daemon.start().stop()):
        end()
        before = fingerprints(state)
        assert_remembered(replicas)
        assert fingerprints(state) == before
    assert None in index_sizes(inventory("--no-state", *empty_server.source)["a"]).values()


def test_a_second_daemon_is_refused(replicas, empty_server, state, mount, tmp_path):
    first = mount(*empty_server.source).wait_idle()
    other = tmp_path / "other"
    other.mkdir()
    for refusal in (
        segstatfs("-f", *empty_server.source, other, status=None),
        segstat("export", "--watch", "--to", tmp_path / "out", *empty_server.source, status=None),
    ):
        assert refusal.returncode != 0
        assert "another segstat daemon" in refusal.stderr and str(state) in refusal.stderr

    second = mount(f"--state={tmp_path}/own", *empty_server.source, at=other).wait_idle()
    replicas[0].lose_everything()
    for daemon in (first, second):
        wait_served(daemon, replicas)


def test_without_a_ledger_a_daemon_remembers_while_it_runs(replicas, empty_server, state, mount):
    daemon = mount("--no-state", *empty_server.source).wait_idle()
    replicas[0].lose_everything()
    wait_served(daemon, replicas)
    assert daemon.status("ledger")["state"] == "off"
    assert not state.exists() and not (daemon.tables / "changes.jsonl").exists()


@needs_root
@pytest.mark.parametrize("mode, readable", [(0o755, True), (0o700, False)])
def test_a_ledger_elsewhere_is_as_private_as_the_datas_parents(mode, readable, public_path):
    data, state = public_path / "home/data", public_path / "state"
    Segment("s").write(data / TABLE)
    run("chmod", "-R", "a+rX", public_path)
    data.parent.chmod(mode)
    inventory(f"--state={state}", data)
    for name in ("ledger.db", "ledger.db-wal", "ledger.db-shm", "ledger.db-mirror"):
        assert (state / name).exists()
        run(*as_user(), "cat", state / name, status=0 if readable else 1)


# Bad disks.


@pytest.fixture
def small_volume(state, cleanup):
    """The ledger's directory, as a filesystem of its own."""
    state.mkdir()
    mounted = run("mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", state, status=None)
    if mounted.returncode != 0:
        pytest.skip(f"cannot mount a tmpfs: {mounted.stderr}")
    cleanup.callback(run, "umount", "-l", state)
    return state


def fill_up(directory):
    with open(directory / "ballast", "ab", buffering=0) as file, pytest.raises(OSError) as raised:
        while True:
            file.write(bytes(4096))
    assert raised.value.errno == errno.ENOSPC


def assert_writing_resumes(daemon, replicas, mend):
    """What the daemon learns while it cannot write reaches the ledger after mend()."""
    server = replicas[0].server
    replicas = [*replicas, *(Replica(server, TABLE, Segment(f"new{i}")) for i in range(20))]
    wait_served(daemon, replicas)
    for replica in replicas:
        replica.lose_everything()
    wait_served(daemon, replicas)
    assert wait_for_ledger(daemon, "notWriting")["detail"]

    mend()
    assert wait_for_ledger(daemon, "ok")["detail"] is None
    daemon.kill()
    assert_remembered(replicas)


@needs_root
@pytest.mark.parametrize("when", ["before the first start", "between starts", "while running"])
def test_a_full_disk(when, small_volume, replicas, empty_server, mount):
    if when == "before the first start":
        fill_up(small_volume)
    daemon = mount(*empty_server.source).wait_idle()
    if when == "between starts":
        daemon.stop()
        replicas[0].lose_everything()
        fill_up(small_volume)
        daemon.start()
    # Another writer takes whatever room the daemon frees.
    with contextlib.ExitStack() as hog:
        hog.callback(remove, small_volume / "ballast")
        fill_up(small_volume)
        hog.enter_context(repeating(lambda _: fill_up(small_volume)))
        assert_writing_resumes(daemon, replicas, mend=hog.close)
    assert list(small_volume.glob("*corrupt*")) == []


@needs_root
@pytest.mark.parametrize("last_end", ["none", "stop", "kill"])
def test_a_read_only_volume(last_end, small_volume, replicas, empty_server, mount):
    if last_end != "none":
        getattr(mount(*empty_server.source).wait_idle(), last_end)()
        replicas[0].lose_everything()
    run("mount", "-o", "remount,ro", small_volume)
    assert_remembered(replicas)
    daemon = mount(*empty_server.source)
    assert_writing_resumes(daemon, replicas, lambda: run("mount", "-o", "remount,rw", small_volume))


@pytest.fixture
def ledger_disk(remembered, state, tmp_path, fuse, cleanup):
    """The ledger, moved to tmp_path/state on a disk that can hang. It has the last as gone."""
    remembered[-1].path.rename(tmp_path / "away")
    inventory(f"--state={state}", *remembered[0].server.source)
    return cleanup.enter_context(contextlib.closing(Disk(state.rename(tmp_path / "state"))))


def test_a_hung_ledger_disk_stops_no_table(ledger_disk, remembered, mount, tmp_path, cleanup):
    server, option = remembered[0].server, f"--state={tmp_path}/state"
    daemon = mount(option, *server.source).wait_idle()
    cleanup.callback(ledger_disk.recover)
    ledger_disk.hang()
    (tmp_path / "away").rename(remembered[-1].path)
    replicas = [*remembered, Replica(server, TABLE, Segment("new"))]
    wait_served(daemon, replicas)
    replicas[-1].lose_everything()
    wait_served(daemon, replicas)
    assert "has not answered" in wait_for_ledger(daemon, "notWriting")["detail"]

    ledger_disk.recover()
    wait_for_ledger(daemon, "ok")
    daemon.wait_for(lambda: assert_remembered(replicas, option))


@pytest.mark.usefixtures("stuck_threads")
def test_stopping_and_starting_while_the_ledger_disk_hangs(
    ledger_disk, remembered, watched_export, tmp_path, cleanup
):
    *present, _ = remembered
    daemon = watched_export(f"--state={tmp_path}/state", *present[0].server.source, to=tmp_path)
    cleanup.callback(ledger_disk.recover)
    ledger_disk.hang()
    stuck = daemon.process
    stuck.terminate()
    wait_until(lambda: not is_running(stuck.pid), "SIGTERM to end it")

    assert "has not answered" in daemon.start().status("ledger")["detail"]
    ledger_disk.recover()
    assert stuck.wait() == 0
    wait_served(daemon, present)
    wait_for_ledger(daemon, "ok")


def test_a_size_is_written_before_it_is_served(replicas, empty_server, state, tmp_path):
    inventory(f"--state={state}", *empty_server.source)
    daemon = WatchedExport(*empty_server.source, to=tmp_path)
    slow = ["-D", "-P", state / "ledger.db-mirror", "-e", "inject=write:delay_enter=1s"]
    daemon.command[:0] = strace("/dev/null", *slow)
    with contextlib.closing(daemon):
        daemon.start()
        new = Replica(empty_server, TABLE, Segment("new"))
        wait_served(daemon, [new])
        daemon.kill()
    new.lose_everything()
    assert_remembered([new])


def test_a_ledger_that_is_deleted_is_written_again(remembered, state, mount, tmp_path):
    *present, absent = remembered
    away = absent.path.rename(tmp_path / "away")
    daemon = mount(*absent.server.source).wait_idle()
    with daemon.paused():
        remove(state)
    daemon.wait_for(lambda: assert_remembered(present))
    daemon.kill()
    away.rename(absent.path)
    assert_remembered(remembered)


@pytest.mark.parametrize("file", ["ledger.db", "ledger.db-wal"])
def test_a_failed_read_is_not_taken_for_corruption(file, remembered, state, tmp_path):
    """Each read fails in its turn. SQLite calls that a malformed database."""
    source = [f"--state={state}", *remembered[0].server.source]
    with database(state) as db:
        db.execute("UPDATE segments SET gone_at = 1")
        db.execute("UPDATE segments SET gone_at = NULL")
        if file == "ledger.db":
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        saved = shutil.copytree(state, tmp_path / "saved")

    log = tmp_path / "trace"
    for number in itertools.count(1):
        remove(state)
        shutil.copytree(saved, state)
        fault = f"inject=pread64:error=EIO:when={number}"
        trace = strace(log, "-P", state / file, "-e", fault)
        run(*trace, SEGSTAT, "inventory", *source, status=None)
        assert list(state.glob("*corrupt*")) == []
        assert_remembered(remembered)
        if "INJECTED" not in log.read_text():
            break
    assert number > 1


def test_a_reader_only_delays_the_sync(replicas, empty_server, state, mount):
    """The log is emptied once it is synced. A reader keeps that from happening, with no error."""
    daemon = mount(*empty_server.source).wait_idle()
    log = state / "ledger.db-wal"
    with database(state) as db:
        db.execute("BEGIN")
        db.execute("SELECT count(*) FROM segments").fetchall()
        replicas[0].lose_everything()
        wait_served(daemon, replicas)
        time.sleep(8)
        assert log.stat().st_size > 0
        db.execute("COMMIT")
    daemon.wait_until(lambda: log.stat().st_size == 0)


def set_aside(state):
    (path,) = state.glob("ledger.db.corrupt-*Z")
    return path


@pytest.mark.parametrize("damage", ["garbage", "cut short", "another database"])
def test_a_corrupt_ledger_is_set_aside(damage, replicas, empty_server, state, mount):
    path = state / "ledger.db"
    inventory(f"--state={state}", *empty_server.source)
    if damage == "garbage":
        path.write_bytes(random.Random(1).randbytes(50_000))
    elif damage == "cut short":
        path.write_bytes(path.read_bytes()[:20_000])
    else:
        remove(path)
        with database(state) as db:
            db.execute("CREATE TABLE orders (id)")
    damaged = path.read_bytes()

    command = segstat("inventory", *empty_server.source)
    assert str(path) in command.stderr and path.read_bytes() == damaged

    daemon = mount(*empty_server.source).wait_idle()
    assert str(set_aside(state)) in wait_for_ledger(daemon, "ok")["detail"]
    assert set_aside(state).read_bytes() == damaged
    assert {path.stat().st_mode & 0o777 for path in state.glob("*.corrupt-*")} == {0o600}
    daemon.kill()
    replicas[0].lose_everything()
    assert_remembered(replicas)


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_damaged_record_costs_at_most_itself(
    mirrored, remembered, empty_server, state, mount, tmp_path
):
    victim, intact, absent = remembered
    away = absent.path.rename(tmp_path / "away")
    inventory(f"--state={state}", *empty_server.source)
    with database(state) as db:
        (record,) = db.execute("SELECT record FROM segments WHERE name = 'a'").fetchone()
        flipped = bytearray(record)
        flipped[len(flipped) // 2] ^= 1
        db.execute("UPDATE segments SET record = ? WHERE name = 'a'", [flipped])
    assert_remembered([victim, intact])
    if not mirrored:
        remove(state / "ledger.db-mirror")
    assert_remembered([intact])

    daemon = mount(*empty_server.source).wait_idle()
    wait_for_ledger(daemon, "ok")
    assert set_aside(state).exists()
    sizes = index_sizes(daemon.stats(TABLE, victim.name))
    assert sizes == victim.segment.sizes() if mirrored else set(sizes.values()) == {None}
    daemon.kill()
    away.rename(absent.path)
    assert_remembered([intact, absent])


def test_a_ledger_from_a_newer_release_is_left_untouched(replicas, empty_server, state, mount):
    inventory(f"--state={state}", *empty_server.source)
    with database(state) as db:
        db.execute("PRAGMA user_version = 3")
    before = fingerprints(state)

    assert "newer release" in segstat("inventory", f"--state={state}", *empty_server.source).stderr
    refusal = segstat("forget", empty_server.data, TABLE, *TEXT, status=None)
    assert refusal.returncode != 0 and "newer release" in refusal.stderr
    daemon = mount(*empty_server.source).wait_idle()
    replicas[0].lose_everything()
    wait_served(daemon, replicas)
    assert "newer release" in wait_for_ledger(daemon, "notWriting")["detail"]
    daemon.stop()
    assert fingerprints(state) == before


# changes.jsonl


def changes(daemon):
    return [parse_json(line) for line in daemon.read("changes.jsonl").splitlines()]


def test_changes_are_logged_with_their_bytes(empty_server, mount):
    names = ["grows", "shrinks", "resized", "moves", "leaves", "replaced", "remote", "still"]
    replica = {name: Replica(empty_server, TABLE, Segment(name)) for name in names}
    daemon = mount(*empty_server.source).wait_idle()
    assert changes(daemon) == []
    size = lambda name: daemon.stats(TABLE, name)["diskSizeInBytes"]  # noqa: E731
    before = {name: size(name) for name in names}

    started = time.time()
    with daemon.paused():
        replica["grows"].add("id", "range_index", 492)
        replica["shrinks"].drop(*TEXT)
        replica["resized"].drop(*TEXT)
        replica["resized"].add(*TEXT, 1000)
        replica["moves"].move("cold")
        remove(replica.pop("leaves").path)
        replica["replaced"].refresh(Segment("replaced", crc=2, star_tree=40))
        replica["remote"].lose_everything()
        replica["comes"] = Replica(empty_server, TABLE, Segment("comes"))
    wait_served(daemon, replica.values())
    daemon.wait_until(lambda: len(changes(daemon)) >= 8)
    logged = changes(daemon.wait_idle())

    fields = ("segmentName", "kind", "index", "deltaInBytes")
    assert sorted(tuple(change.get(field) for field in fields) for change in logged) == [
        ("comes", "segmentAdded", None, size("comes")),
        ("grows", "indexAdded", "range_index", 500),
        ("leaves", "segmentRemoved", None, -before["leaves"]),
        ("moves", "tierChanged", None, 0),
        ("remote", "becamePartial", None, size("remote") - before["remote"]),
        ("replaced", "segmentReplaced", None, size("replaced") - before["replaced"]),
        ("resized", "indexResized", "text_index", 300),
        ("shrinks", "indexRemoved", "text_index", -700),
    ]
    times = [change["timeMillis"] / 1000 for change in logged]
    assert times == sorted(times) and int(started) <= times[0] <= time.time()

    daemon.kill()
    replica["remote"].become_whole()
    *earlier, last = changes(daemon.start().wait_idle())
    assert (earlier, last["kind"]) == (logged, "becameWhole")
    assert segstat("cat", "changes.jsonl", *empty_server.source, text=False).stdout == daemon.read(
        "changes.jsonl"
    )


# segstat forget


@pytest.mark.parametrize("running", [False, True])
def test_forget_removes_only_what_cannot_be_seen(running, empty_server, mount):
    local, remote, keyed = (
        Replica(empty_server, TABLE, Segment(name), keys)
        for name, keys in [("local", None), ("remote", None), ("keyed", "stale")]
    )
    other = Replica(empty_server, "u_OFFLINE", Segment("other"))
    daemon = mount(*empty_server.source).wait_idle()
    for replica in (remote, other):
        replica.lose_everything()
    for replica in (remote, keyed):
        replica.drop(*TEXT)
    daemon.wait_until(lambda: problem_kinds(daemon.stats(TABLE, "keyed")) == {"unconfirmed"})
    daemon.wait_until(lambda: daemon.stats(TABLE, "remote")["partialCopy"])
    if not running:
        daemon.wait_idle().stop()

    assert "2 segments" in segstat("forget", empty_server.data, "t", *TEXT).stdout
    remote.unseen_drops = keyed.unseen_drops = {}
    if running:
        for replica in (local, remote, keyed):
            replica.assert_true(daemon.stats(TABLE, replica.name))
        daemon.kill()
    assert_remembered([local, remote, keyed, other])

    daemon.start().wait_idle()
    assert daemon.stats(TABLE, "keyed")["problems"] == []
    removals = [c for c in changes(daemon) if c["kind"] == "indexRemoved"]
    assert sorted((c["segmentName"], c["deltaInBytes"]) for c in removals) == [
        ("keyed", -700),
        ("remote", -700),
    ]
    keyed.lose_everything()
    wait_served(daemon, [local, remote, keyed])


def test_forget_sees_what_went_since_the_last_look(replicas, empty_server, state):
    inventory(f"--state={state}", *empty_server.source)
    replicas[0].lose_everything()
    replicas[0].drop(*TEXT)

    assert "1 segment." in segstat("forget", empty_server.data, TABLE, *TEXT).stdout
    replicas[0].unseen_drops = {}
    assert_remembered(replicas)


def test_forget_says_why_it_did_nothing(replicas, empty_server, state):
    def refusal(*arguments):
        result = segstat("forget", empty_server.data, *arguments, status=None)
        assert result.returncode != 0
        return result.stderr

    assert "no ledger" in refusal(TABLE, *TEXT)
    assert not state.exists()
    inventory(f"--state={state}", *empty_server.source)
    assert "no segment of table nope" in refusal("nope", *TEXT)
    assert "has a remembered text_index of url" in refusal(TABLE, *TEXT)
    assert_remembered(replicas)
