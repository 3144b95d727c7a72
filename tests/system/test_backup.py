"""Backup tools take the tree for ordinary files."""

import io
import json
import os
import tarfile
import time

import pytest

from harness.mounting import TABLE, contents, fill, repeating, replace, replace_and_wait
from harness.programs import parse_json, run, segstat

LEDGER = ".segstat"


def restic(work, *arguments, **options):
    env = {"RESTIC_PASSWORD": "test", "RESTIC_REPOSITORY": str(work / "repository")}
    return run("restic", "--no-cache", *arguments, env=env, **options)


def borg(work, *arguments, **options):
    env = {"BORG_BASE_DIR": str(work / "borg"), "BORG_REPO": str(work / "repository")}
    return run("borg", *arguments, env=env, **options)


def by_tar(source, restored, work, *flags):
    run("tar", *flags, "-cf", work / "backup.tar", "-C", source, ".")
    run("tar", "-xf", work / "backup.tar", "-C", restored)


def by_sparse_tar(source, restored, work):
    by_tar(source, restored, work, "--sparse")


def by_cp(source, restored, work):
    run("cp", "-aT", source, restored)


def by_rsync(source, restored, work):
    run("rsync", "-a", f"{source}/", restored)


def by_restic(source, restored, work):
    restic(work, "init")
    restic(work, "backup", ".", cwd=source)
    restic(work, "restore", "latest", "--target", restored)


def by_borg(source, restored, work):
    borg(work, "init", "--encryption=none")
    borg(work, "create", "::backup", ".", cwd=source)
    borg(work, "extract", "::backup", cwd=restored)


@pytest.mark.parametrize("view", [False, True], ids=["in-place", "data-view"])
@pytest.mark.parametrize("copy", [by_tar, by_sparse_tar, by_cp, by_rsync, by_restic, by_borg])
def test_backup_restores_to_what_the_mount_shows(server, mount, tmp_path, copy, view):
    restored, point = tmp_path / "restored", tmp_path / "view"
    restored.mkdir()
    point.mkdir()
    daemon = mount("-o", "data", *server.source, at=point) if view else mount(*server.source)
    daemon.wait_idle()

    copy(daemon.root, restored, tmp_path)
    assert contents(restored / "tables") == contents(daemon.tables)
    run("diff", "-r", "-x", "tables", "-x", LEDGER, server.data, restored)
    table = next(path.name for path in sorted(daemon.tables.iterdir()) if path.is_dir())
    for source in ([restored / "tables"], [server.path_map, restored]):
        shown = segstat("cat", f"{table}/indexSizeBreakdown.json", *source, text=False).stdout
        assert shown == daemon.read(f"{table}/indexSizeBreakdown.json")
        assert table in segstat("report", *source).stdout


def test_one_file_system_leaves_the_tree_out(server, mount):
    mount(*server.source).wait_idle()
    archive = run("tar", "--one-file-system", "-cf", "-", "-C", server.data, ".", text=False).stdout
    names = tarfile.open(fileobj=io.BytesIO(archive)).getnames()
    assert [name for name in names if name.startswith("./tables")] == ["./tables"]
    assert any(name.endswith("metadata.properties") for name in names)


@pytest.mark.concurrent
def test_tar_under_change_archives_no_torn_file(empty_server, mount):
    segments = fill(empty_server.data, 20)
    daemon = mount(empty_server.data).wait_idle()
    versions, runs = {}, 0

    def archive_once():
        nonlocal runs
        runs += 1
        result = run("tar", "-cf", "-", "-C", daemon.root, "tables", text=False)
        with tarfile.open(fileobj=io.BytesIO(result.stdout)) as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                data = archive.extractfile(member).read()
                if member.name.endswith(".json") and (member.name, member.mtime) not in versions:
                    parse_json(data)
                assert data.endswith(b"\n") or not data, member.name
                if "status" not in member.name:
                    assert versions.setdefault((member.name, member.mtime), data) == data
        return runs >= 100 and sum(name.endswith("/size.json") for name, _ in versions) >= 4

    with repeating(lambda n: replace(segments[n % 20], 100 + 7 ** (n % 6) + n), pause=0.1):
        daemon.wait_until(archive_once, timeout=180)


def test_rsync_picks_up_a_figure_of_the_same_length(empty_server, mount, tmp_path):
    (segment,) = fill(empty_server.data, 1)
    daemon = mount(empty_server.data)
    lengths = set()
    for size in (1001, 1002, 1003):
        replace_and_wait(daemon, segment, size)
        run("rsync", "-a", daemon.tables, tmp_path / "copy")
        assert contents(tmp_path / "copy/tables" / TABLE) == contents(daemon.tables / TABLE)
        lengths.add(len(daemon.read(f"{TABLE}/indexSizeBreakdown.json")))
    assert len(lengths) == 1


def changed_for_restic(work, source):
    if not (work / "repository").exists():
        restic(work, "init")
    lines = restic(work, "backup", "--json", "-vv", "tables", cwd=source).stdout.splitlines()
    events = [json.loads(line) for line in lines if line.strip()]
    return {
        event["item"]
        for event in events
        if event.get("action") in ("new", "modified") and not event["item"].endswith("/")
    } - {""}


def changed_for_borg(work, source):
    if not (work / "repository").exists():
        borg(work, "init", "--encryption=none")
    name = f"::{time.time_ns()}"
    listed = borg(work, "create", "--list", "--filter=AME", name, "tables", cwd=source).stderr
    return {line[2:] for line in listed.splitlines()}


@pytest.mark.parametrize("changed", [changed_for_restic, changed_for_borg])
def test_remount_changes_only_the_status_files(server, mount, tmp_path, changed):
    daemon = mount(*server.source).wait_idle()
    # Borg distrusts the newest files of a backup, so let those be the status files.
    time.sleep(1.1)
    daemon.restart().wait_idle()
    assert len(changed(tmp_path, daemon.root)) > 20
    daemon.restart().wait_idle()
    names = {os.path.basename(path) for path in changed(tmp_path, daemon.root)}
    assert names <= {"status.json", "status.prom"}
