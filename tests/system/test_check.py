"""segstat check, as Nagios would run it."""

import os
import re
import signal
import time

import pytest

from harness.programs import freeze, segstat
from harness.segments import Segment

OK, WARNING, CRITICAL, UNKNOWN = range(4)
PERFORMANCE = r"( [a-z_]+=\d+s?;[\d.]*;[\d.]*;0)+"


def check(*arguments, status, **options):
    """Returns the line, which must be alone and in the form that Nagios parses."""
    output = segstat("check", *arguments, status=status, **options).stdout
    name = ["OK", "WARNING", "CRITICAL", "UNKNOWN"][status]
    assert re.fullmatch(rf"SEGSTAT {name} - [^|\n\x1b]+(\|{PERFORMANCE})?\n", output)
    return output


def damage(server):
    path = Segment("bad_0").write(server.data / "bad_OFFLINE")
    (path / "v3/metadata.properties").write_text("segment.total.docs = \\uZZZZ\n")
    for entry in (path, *path.rglob("*")):
        os.utime(entry, (0, 0))


def export(server, to):
    segstat("export", "--no-segments", "--to", to, *server.source)
    return to / "tables"


def test_a_healthy_mount_by_any_of_its_names(server, mount):
    daemon = mount(*server.source)
    for name in (server.data, daemon.tables, f"{daemon.tables}/"):
        line = check(name, status=OK)
        assert "no damage; heartbeat" in line
        assert " critical=0;;0;0 warning=0;0;;0 " in line
    check(".", cwd=daemon.tables, status=OK)


def test_damage_is_critical(server, mount):
    damage(server)
    line = check(mount(*server.source).wait_idle().tables, status=CRITICAL)
    assert ": 1 damaged" in line
    assert " critical=1;" in line


def test_a_leftover_is_a_warning(server, tmp_path):
    archive = server.data / "events_OFFLINE/events_9.tar.gz"
    archive.write_bytes(bytes(1000))
    os.utime(archive, (0, 0))
    assert ": 1 leftover (see problems.json)" in check(export(server, tmp_path), status=WARNING)


def test_a_ledger_that_is_not_written_is_a_warning(server, mount, tmp_path):
    (tmp_path / "file").touch()
    daemon = mount(f"--state={tmp_path}/file/state", *server.source)
    assert "the ledger is not being written" in check(daemon.tables, status=WARNING)


def test_no_ledger_by_choice_is_fine(server, mount):
    check(mount("--no-state", *server.source).tables, status=OK)


def test_an_old_heartbeat_is_critical(server, watched_export, tmp_path):
    daemon = watched_export("--no-segments", *server.source, to=tmp_path / "out")
    check(daemon.tables, status=OK)
    daemon.kill()
    status = daemon.tables / "status.prom"
    old = rf"\g<1> {int(time.time()) - 400}"
    text = re.sub(r"(?m)^(segstat_last_check_timestamp_seconds) .*", old, status.read_text())
    status.unlink()
    status.write_text(text)

    assert "stale: heartbeat 4" in check(daemon.tables, status=CRITICAL)
    assert "s;;900;0" in check("--max-age=900", daemon.tables, status=OK)


@pytest.mark.parametrize("option", ["rw", "ro"])
def test_a_dead_mount_is_critical_even_if_its_files_still_read(server, mount, option):
    daemon = mount("-o", option, *server.source)
    check(daemon.tables, status=OK)
    # Else auto_unmount's helper would clear the mount away.
    children = f"/proc/{daemon.pid}/task/{daemon.pid}/children"
    with open(children) as helpers:
        for helper in helpers.read().split():
            os.kill(int(helper), signal.SIGKILL)
    daemon.kill()
    assert "the mount is dead" in check(server.data, status=CRITICAL)


def test_an_unmounted_tree_is_critical(server, mount):
    mount(*server.source).stop()
    assert "nothing is mounted or exported here" in check(server.data, status=CRITICAL)


def test_a_stopped_daemon_is_critical_and_holds_no_pipe(server, mount):
    daemon = mount(*server.source)
    check(daemon.tables, status=OK)
    freeze(daemon.process)

    reader, writer = os.pipe()
    line = check("--timeout=0.3", server.data, status=CRITICAL, pass_fds=[writer])
    assert "no answer within 0.3 s" in line
    os.close(writer)
    with open(reader, "rb", buffering=0) as inherited:
        os.set_blocking(reader, False)
        assert inherited.read(1) == b""

    os.kill(daemon.pid, signal.SIGCONT)
    check(daemon.tables, status=OK)


def test_a_one_shot_export_has_no_heartbeat_to_judge(server, tmp_path):
    tables = export(server, tmp_path / "a|b\n\x1b[0m")
    assert "no damage; a one-shot export" in check(tables, status=OK)
    assert "--max-age" in check("--max-age=60", tables, status=WARNING)
    damage(server)
    check(export(server, tables.parent), status=CRITICAL)


def test_a_copy_with_other_line_ends_reads_the_same_and_a_cut_one_fails(server, tmp_path):
    damage(server)
    tables = export(server, tmp_path)
    line = check(tables, status=CRITICAL)
    metrics = tables / "metrics.prom"
    text = metrics.read_bytes()
    metrics.unlink()
    metrics.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n\r\n"))
    assert check(tables, status=CRITICAL) == line
    metrics.write_bytes(text[:150])
    assert "metrics.prom is cut short" in check(tables, status=CRITICAL)


def test_a_missing_directory_is_critical(tmp_path):
    assert "No such file or directory" in check(tmp_path / "absent", status=CRITICAL)


@pytest.mark.parametrize(
    "words",
    ["", "a b", "--what a", "--timeout=0 a", "--timeout=nan a", "--timeout=x a", "--max-age=-1 a"],
)
def test_a_wrong_command_line_is_unknown(words):
    check(*words.split(), status=UNKNOWN)
