"""Bad files, odd names and failing disks. Every process runs under a cap on memory and time."""

import contextlib
import os
import re
import shutil
import time

import pytest

from harness.faults import Disk, capped, without_descriptors
from harness.mount import WatchedExport, mounts_under
from harness.mounting import NOBODY, TABLE, bloom_size, fill, replace, replace_and_wait
from harness.programs import (
    DEADLINE_SECONDS,
    SEGSTAT,
    is_running,
    is_sanitized,
    parse_json,
    read_json,
    run,
    segstat,
    wait_until,
)
from harness.segments import Column, Segment, index_sizes
from harness.trees import all_stats, parse_tsv

SIZES = Segment("any").sizes()


@pytest.fixture
def export(tmp_path):
    def run_export(*arguments):
        segstat("export", "--to", tmp_path / "out", *arguments, **capped())
        return tmp_path / "out/tables"

    return run_export


@pytest.fixture
def start(mount, tmp_path):
    (tmp_path / "mnt").mkdir()
    return lambda *arguments: mount(*arguments, at=tmp_path / "mnt", **capped())


@pytest.fixture(params=["export", "start"], ids=["command", "daemon"])
def tree(request):
    """tree(*server.source) gives a `tables` directory, from a command or from a new daemon."""
    make = request.getfixturevalue(request.param)
    return make if request.param == "export" else lambda *source: make(*source).wait_idle().tables


def problems(tables, *kinds):
    """The critical ones, unless `kinds` are given."""
    found = read_json(tables / "problems.json")["problems"]
    return [p for p in found if (p["kind"] in kinds if kinds else p["severity"] == "critical")]


def troubled(tables, *kinds):
    return {problem["segmentName"] for problem in problems(tables, *kinds)}


def sizes(tables, segment, table=TABLE):
    return index_sizes(read_json(tables / table / "segments" / segment / "stats.json"))


def wait_for_health(daemon):
    with contextlib.suppress(AssertionError):
        daemon.wait_until(lambda: not problems(daemon.tables))
    assert problems(daemon.tables) == []


def make_huge(path):
    with open(path, "wb") as file:
        file.truncate(10 * 10**9)


IMPOSTORS = {
    "fifo": (os.mkfifo, "not a regular file"),
    "device": (lambda path: path.symlink_to("/dev/zero"), "not a regular file"),
    "directory": (os.mkdir, "not a regular file"),
    "loop": (lambda path: path.symlink_to(path.name), "symbolic links"),
    "huge": (make_huge, "larger than the limit"),
}


def write_victims(server, file):
    """A tiered segment for each impostor and one more. Returns where each has its `file`."""
    Segment("healthy").write_on_tier(server, TABLE, "cold")
    paths = {}
    for name in IMPOSTORS:
        segment = Segment(name).write_on_tier(server, TABLE, "cold")
        paths[name] = segment / "v3" / file
        if file == ".tier":
            paths[name] = server.data / TABLE / f"{name}.tier"
    if file == ".tier":
        # That would be a segment called directory.tier.
        del paths["directory"]
    return paths


def swap_in_impostors(paths, aside):
    for name, path in paths.items():
        path.rename(aside / name)
        IMPOSTORS[name][0](path)


def assert_impostors_are_named(tables, paths):
    assert troubled(tables) == set(paths)
    for name, path in paths.items():
        details = [p["detail"] for p in problems(tables) if p["path"] == str(path)]
        assert any(path.name in d and IMPOSTORS[name][1] in d for d in details), problems(tables)


each_file = pytest.mark.parametrize(
    "file", ["metadata.properties", "index_map", "creation.meta", ".tier"]
)


@each_file
def test_an_impostor_costs_only_its_segment(tree, empty_server, tmp_path, file):
    paths = write_victims(empty_server, file)
    swap_in_impostors(paths, tmp_path)
    tables = tree(*empty_server.source)

    assert_impostors_are_named(tables, paths)
    assert sizes(tables, "healthy") == SIZES
    for name in paths:
        assert all(size in (None, SIZES[key]) for key, size in sizes(tables, name).items())


@pytest.mark.concurrent
@each_file
def test_an_impostor_loses_no_size(start, empty_server, tmp_path, file):
    paths = write_victims(empty_server, file)
    daemon = start(*empty_server.source).wait_idle()
    before = all_stats(daemon.tables)

    swap_in_impostors(paths, tmp_path)
    daemon.wait_until(lambda: troubled(daemon.tables) == set(paths))
    for _ in range(2):
        assert_impostors_are_named(daemon.wait_idle().tables, paths)
        for name in paths:
            assert sizes(daemon.tables, name) == SIZES
            assert daemon.stats(TABLE, name)["tier"] == "cold"
        daemon.restart()

    for name, path in paths.items():
        run("rm", "-r", path)
        (tmp_path / name).rename(path)
    daemon.wait_until(lambda: all_stats(daemon.tables) == before)
    wait_for_health(daemon)


def nest(directory, depth):
    directory.mkdir(parents=True)
    fd = os.open(directory, os.O_RDONLY)
    for _ in range(depth):
        os.mkdir("d", dir_fd=fd)
        fd, above = os.open("d", os.O_RDONLY, dir_fd=fd), fd
        os.close(above)
    os.close(fd)


def test_directories_nested_10000_deep(tree, empty_server, cleanup):
    data = empty_server.data
    _, victim = fill(data, 2)
    pits = [victim / "v3/url.lucene.v912.index/pit", data / TABLE / "tmp/pit", data / "pit"]
    cleanup.callback(run, "rm", "-rf", *pits)
    for pit in pits:
        nest(pit, 10_000)
    tables = tree(data)

    assert sizes(tables, "t_0") == SIZES
    assert troubled(tables) == {"t_1", None}
    assert [p["detail"].endswith("nested more than 64 deep") for p in problems(tables)] == [
        True
    ] * 3


def write_remote_segments(data, unit):
    """Each table has more than 2**63 bytes at a `unit` of 1 PiB; in one, a single segment does."""
    # The metadata is as long whatever the unit.
    keys = {f"indexSizeInBytes.plug_in_{i}": f"{unit:020}" for i in range(50)}
    for table, name, n_columns in [
        *[("many_OFFLINE", f"s{i}", 90) for i in range(2)],
        ("one_OFFLINE", "giant", 170),
        ("one_OFFLINE", "small", 1),
    ]:
        columns = [Column(f"c{i}", [1, 2], keys=keys) for i in range(n_columns)]
        path = Segment(name, columns).write(data / table)
        (path / "v3/columns.psf").write_bytes(b"")


ROW_NAMES = ["table", "tableName", "segment", "segmentName", "column", "index", "kind", "path"]


def flatten(value, path=()):
    """The numbers in parsed JSON. A row goes by its text, since its position may differ."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from flatten(member, (*path, key))
    elif isinstance(value, list):
        for row in value:
            if isinstance(row, dict):
                names = (row[key] for key in ROW_NAMES if isinstance(row.get(key), str))
                yield from flatten(row, (*path, *names))
    elif value is None or type(value) in (int, float):
        yield path, value


def figures_of(tables):
    def cell(text):
        return None if text == "\\N" else float(text) if re.fullmatch(r"-?[\d.]+", text) else text

    files = {}
    for path in [*tables.glob("*.*"), *tables.glob("*/*.*"), *tables.glob("*/segments/*/*")]:
        name, text = str(path.relative_to(tables)), path.read_text()
        if path.suffix == ".json":
            files[name] = parse_json(text)
        elif path.suffix == ".tsv":
            files[name] = [{key: cell(v) for key, v in row.items()} for row in parse_tsv(text)]
        elif path.suffix == ".prom":
            files[name] = {k: float(v) for k, v in re.findall(r"(?m)^(\w.*) (\S+)$", text)}
    return {path: n for path, n in flatten(files) if not path[0].startswith(("status", "diskU"))}


def test_sums_past_64_bits_are_right_or_unknown(tree, empty_server, tmp_path):
    """Each figure is linear in the unit, so two small units tell what it should be."""
    data, samples = empty_server.data, []
    for unit in (2**30, 2**31):
        write_remote_segments(data, unit)
        segstat("export", "--compression=off", "--to", tmp_path / "small", data)
        samples.append(figures_of(tmp_path / "small/tables"))
        run("rm", "-r", *data.iterdir())
    write_remote_segments(data, 2**50)
    tables = tree("--compression=off", data)
    found = figures_of(tables)

    wrong, past = {}, 0
    for path, low in samples[0].items():
        right = low and low + (samples[1][path] - low) * (2**20 - 1)
        figure = found.get(path)
        is_unknown = figure is None or (
            figure == -1 and path[0].endswith(("size.json", "data.json"))
        )
        past += bool(right and right >= 2**63)
        # Only what is made of such sums may be unknown.
        if is_unknown and (right is None or samples[1][path] != low or "nonIndex" in path[-1]):
            continue
        if figure != pytest.approx(right, rel=1e-9):
            wrong[path] = figure, right
    assert past > 10
    assert not wrong, "\n".join(map(str, wrong.items()))

    for text in ((tables / "report.html").read_text(), segstat("report", data).stdout):
        assert not re.search(r"-\d[\d.,]*\s*[KMGTPE]i?B|\bnan\b|\binf\b", text)


ODD_NAMES = ["n" * 255, "é" * 127, os.fsdecode(b"\xff\xfe"), os.fsdecode(b"\xc3"), 'a\n"\t\\']


def test_odd_names(tree, empty_server):
    data = empty_server.data
    table_names = [TABLE, "t" * 247 + "_OFFLINE", os.fsdecode(b"\xe9_OFFLINE")]
    for table in table_names:
        for name in ODD_NAMES:
            Segment("plain").write(data / table).rename(data / table / name)
    tables = tree(data)

    stats = all_stats(tables)
    assert set(stats) == {(table, name) for table in table_names for name in ODD_NAMES}
    assert all(index_sizes(each) == SIZES for each in stats.values())
    assert len({(each["tableName"], each["segmentName"]) for each in stats.values()}) == len(stats)
    assert read_json(tables / "problems.json") == {"problems": []}
    for path in tables.rglob("*"):
        if path.is_file():
            path.read_bytes().decode("utf-8")


@pytest.mark.concurrent
def test_odd_names_are_followed_and_remembered(start, empty_server, tmp_path):
    table = empty_server.data / TABLE
    table.mkdir()
    daemon = start(empty_server.data)
    for name in ODD_NAMES:
        Segment("plain").write(tmp_path / TABLE).rename(table / name)
    daemon.wait_until(lambda: all(sizes(daemon.tables, name) == SIZES for name in ODD_NAMES))

    daemon.wait_idle().stop()
    for name in ODD_NAMES:
        (table / name / "v3/index_map").unlink()
    daemon.start().wait_idle()
    assert all(sizes(daemon.tables, name) == SIZES for name in ODD_NAMES)
    assert len(daemon.read("changes.jsonl").decode("utf-8").splitlines()) == 2 * len(ODD_NAMES)


@pytest.fixture
def unprivileged(public_path):
    """Options that run segstat as a user whom permissions bind, and who can write public_path."""
    options = {"executable": shutil.copy(SEGSTAT, public_path), "cwd": public_path, **capped()}
    if os.geteuid() == 0:
        os.chown(public_path, NOBODY, NOBODY)
        options.update(user=NOBODY, group=NOBODY, extra_groups=[])
    return options


@contextlib.contextmanager
def locked(data):
    """Shuts one directory or file of each segment but t_0, and the whole of another table."""
    modes = {
        data / TABLE / "t_1": 0o000,
        data / TABLE / "t_2": 0o444,
        data / TABLE / "t_3/v3": 0o111,
        data / TABLE / "t_4/v3/url.lucene.v912.index": 0o000,
        data / TABLE / "t_5/v3/metadata.properties": 0o000,
        data / TABLE / "t_6/v3/index_map": 0o000,
        data / "shut_OFFLINE": 0o000,
    }
    for path, mode in modes.items():
        path.chmod(mode)
    try:
        yield {f"t_{i}" for i in range(1, 7)}
    finally:
        for path in modes:
            path.chmod(0o755)


def write_lockable(data):
    fill(data, 7)
    Segment("s").write(data / "shut_OFFLINE")
    run("chmod", "-R", "a+rX", data)
    return data


def test_unreadable_directories_are_reported(unprivileged, public_path):
    data = write_lockable(public_path / "data")
    with locked(data) as victims:
        result = segstat("export", "--to", public_path / "out", data, **unprivileged)
    tables = public_path / "out/tables"

    assert result.stderr.startswith("segstat: cannot list table shut_OFFLINE")
    assert troubled(tables, "unreadable") == {*victims, None}
    assert all("Permission denied" in problem["detail"] for problem in problems(tables))
    assert sizes(tables, "t_0") == SIZES
    for name in victims:
        assert all(size in (None, SIZES[key]) for key, size in sizes(tables, name).items())
    coverage = read_json(tables / TABLE / "indexSizeBreakdown.json")
    assert (coverage["totalSegments"], coverage["segmentsWithStats"]) == (7, 1)


@pytest.mark.concurrent
def test_unreadable_directories_lose_no_size(unprivileged, public_path):
    data = write_lockable(public_path / "data")
    state = f"--state={public_path}/state"
    daemon = WatchedExport(state, data, to=public_path / "out", **unprivileged)
    with contextlib.closing(daemon):
        before = all_stats(daemon.start().wait_idle().tables)
        with locked(data) as victims:
            daemon.wait_until(lambda: troubled(daemon.tables, "unreadable") >= {*victims, None})
            for _ in range(2):
                stats = all_stats(daemon.wait_idle().tables)
                assert {key: index_sizes(stats[key]) for key in stats} == dict.fromkeys(
                    before, SIZES
                )
                daemon.restart()
        daemon.wait_until(lambda: all_stats(daemon.tables) == before)
        wait_for_health(daemon)


@pytest.mark.concurrent
def test_the_data_directory_removed_and_made_again(start, empty_server):
    data = empty_server.data
    fill(data, 3)
    daemon = start(data).wait_idle()

    daemon.wait_until(lambda: run("rm", "-r", data, status=None).returncode == 0)
    daemon.wait_until(lambda: [p["path"] for p in problems(daemon.tables)] == [str(data)])
    daemon.wait_until(lambda: all_stats(daemon.tables) == {})
    assert not data.exists()

    (segment,) = fill(data, 1)
    daemon.wait_until(lambda: sizes(daemon.tables, "t_0") == SIZES and not problems(daemon.tables))
    replace_and_wait(daemon, segment, 555)

    # The ledger went with the directory, and is needed again.
    daemon.wait_until(lambda: (data / ".segstat/ledger.db").exists())
    daemon.stop()
    (segment / "v3/index_map").unlink()
    assert bloom_size(daemon.start(), segment) == 555


def test_a_command_short_of_descriptors_is_right_or_says_so(empty_server):
    for i in range(20):
        Segment(f"t_{i}").write_on_tier(empty_server, TABLE, "cold")
    arguments = ["cat", f"{TABLE}/columns.tsv", *empty_server.source]
    right = segstat(*arguments).stdout

    results = [segstat(*arguments, status=None, **capped(descriptors=n)) for n in range(5, 16)]
    for result in results:
        if result.returncode == 0:
            assert result.stdout == right
        else:
            assert result.returncode == 1
            assert "Too many open files" in result.stderr
    assert results[-1].returncode == 0


@pytest.mark.concurrent
@pytest.mark.parametrize("kind", ["mount", "export"])
def test_descriptors_run_out_and_come_back(start, watched_export, empty_server, tmp_path, kind):
    data = empty_server.data
    changed, *_ = fill(data, 3)
    daemon = start(data) if kind == "mount" else watched_export(data, to=tmp_path, **capped())
    before = all_stats(daemon.wait_idle().tables)

    with without_descriptors(daemon.pid):
        replace(changed, 555)
        Segment("s").write(data / "new_OFFLINE")
        # Longer than a sweep of everything.
        for _ in range(12):
            time.sleep(0.5)
            assert all_stats(daemon.tables) == before

    daemon.wait_until(lambda: bloom_size(daemon, changed) == 555)
    daemon.wait_until(lambda: sizes(daemon.tables, "s", "new_OFFLINE") == SIZES)
    assert problems(daemon.wait_idle().tables) == []
    assert daemon.json("status.json")["ledger"]["state"] == "ok"


COLD = "archive_OFFLINE"
# More than there are threads to get stuck.
COLD_SEGMENTS = [f"a_{i}" for i in range(50)]
COLD_COLUMNS = [Column("c", ["x", "yy"])]
COLD_SIZES = Segment("any", COLD_COLUMNS).sizes()


@pytest.fixture
def disk(fuse, cleanup, empty_server, request):
    for name in COLD_SEGMENTS:
        Segment(name, COLD_COLUMNS).write_on_tier(empty_server, COLD, "cold")
    options = getattr(request, "param", {})
    return cleanup.enter_context(contextlib.closing(Disk(empty_server.root / "cold", **options)))


def assert_no_cold_size_is_lost(tables):
    for name in COLD_SEGMENTS:
        assert sizes(tables, name, COLD) == COLD_SIZES
    tiers = read_json(tables / COLD / "storageBreakdown.json")["storageBreakdown"]["tiers"]
    assert {name: tier["count"] for name, tier in tiers.items()} == {"cold": len(COLD_SEGMENTS)}


@pytest.mark.concurrent
def test_a_tier_hangs_and_recovers(disk, start, empty_server):
    (other,) = fill(empty_server.data, 1)
    neighbour = Segment("local").write(empty_server.data / "mixed_OFFLINE")
    Segment("away").write_on_tier(empty_server, "mixed_OFFLINE", "cold")
    daemon = start("--compression=off", *empty_server.source).wait_idle()
    before = all_stats(daemon.tables)

    disk.hang()
    daemon.wait_until(lambda: troubled(daemon.tables, "tierUnreachable") >= set(COLD_SEGMENTS))
    # The listings are separate jobs, so their problem may come in the next version of the file.
    daemon.wait_until(lambda: troubled(daemon.tables) >= {"away", None})
    assert_no_cold_size_is_lost(daemon.tables)
    replace(other, 555)
    replace(neighbour, 666)
    daemon.wait_until(lambda: bloom_size(daemon, other) == 555)
    daemon.wait_until(
        lambda: sizes(daemon.tables, "local", "mixed_OFFLINE")["id", "bloom_filter"] == 666
    )
    assert troubled(daemon.tables) == {*COLD_SEGMENTS, "away", None}
    assert len(os.listdir(f"/proc/{daemon.pid}/task")) < len(COLD_SEGMENTS)

    disk.recover()
    wait_for_health(daemon)
    daemon.wait_until(lambda: all(daemon.stats(COLD, s) == before[COLD, s] for s in COLD_SEGMENTS))


@pytest.mark.concurrent
@pytest.mark.parametrize("disk", [{"killable": False}], indirect=True, ids=["unkillable"])
@pytest.mark.usefixtures("stuck_threads")
def test_stopping_and_starting_while_a_tier_hangs(disk, start, empty_server, cleanup):
    (other,) = fill(empty_server.data, 1)
    daemon = start("--compression=off", *empty_server.source).wait_idle()
    usage = daemon.json("diskUsage.json")["apparentBytes"]

    cleanup.callback(disk.recover)
    disk.hang()
    (empty_server.data / COLD / "a_0.tier").touch()
    daemon.wait_until(lambda: daemon.json("status.json")["pendingSegments"] > 0)
    stuck = daemon.process
    stuck.terminate()
    wait_until(lambda: not is_running(stuck.pid), "SIGTERM to end it")
    assert mounts_under(daemon.mount_point) == []

    daemon.start()
    assert_no_cold_size_is_lost(daemon.tables)
    assert daemon.json("diskUsage.json")["apparentBytes"] == usage
    replace(other, 555)
    daemon.wait_until(lambda: bloom_size(daemon, other) == 555)

    shutil.rmtree(disk.backing / COLD / "a_1")
    (empty_server.data / COLD / "a_1.tier").unlink()
    disk.recover()
    assert stuck.wait(DEADLINE_SECONDS) == 0
    wait_for_health(daemon)
    daemon.wait_until(lambda: not (daemon.tables / COLD / "segments/a_1").exists())
    assert sizes(daemon.tables, "a_2", COLD) == COLD_SIZES


@pytest.mark.usefixtures("stuck_threads")
def test_a_tier_that_recovers_while_no_daemon_runs(disk, start, export, empty_server, cleanup):
    daemon = start("--compression=off", *empty_server.source).wait_idle()
    before = all_stats(daemon.tables)
    cleanup.callback(disk.recover)
    disk.hang()
    daemon.wait_until(lambda: troubled(daemon.tables, "tierUnreachable") >= set(COLD_SEGMENTS))
    daemon.stop()

    disk.recover()
    tables = export("--compression=off", *empty_server.source)
    assert troubled(tables) == set()
    assert all_stats(tables) == before


@pytest.mark.concurrent
def test_a_hung_tier_holds_up_no_other_value_sizes(disk, start, empty_server, cleanup):
    daemon = start("--read-rate=100", *empty_server.source)
    cleanup.callback(disk.recover)
    daemon.wait_until(lambda: daemon.json("status.json")["indexBytesRead"] > 0)
    disk.hang()
    Segment("s", COLD_COLUMNS).write(empty_server.data / TABLE)
    daemon.wait_until(lambda: daemon.stats(TABLE, "s")["columns"][0]["rawIngestSizeInBytes"] == 3)


@pytest.mark.usefixtures("stuck_threads")
def test_a_command_outlasts_a_hung_tier(disk, export, empty_server):
    fill(empty_server.data, 1)
    disk.hang()
    tables = export(*empty_server.source)
    assert sizes(tables, "t_0") == SIZES
    assert troubled(tables, "tierUnreachable") == set(COLD_SEGMENTS)
    tiers = read_json(tables / COLD / "storageBreakdown.json")["storageBreakdown"]["tiers"]
    assert {name: tier["sizePerReplicaInBytes"] for name, tier in tiers.items()} == {"cold": None}


EDITS = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "twice-converted": lambda text: text.replace(b"\n", b"\r\r\n"),
    "notepad": lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n").rstrip(),
    "dos-end-of-file": lambda text: text + b"\x1a",
    "blank-lines": lambda text: b"\n" + text.replace(b"\n", b"\n\n \n"),
    "comments": lambda text: b"# edited\n" + text.replace(b"\n", b"\n! checked\n"),
    "stray-spaces": lambda text: text.replace(b"\n", b" \t\n  ").replace(b",", b" , "),
    "no-spaces": lambda text: text.replace(b" = ", b"="),
    "colons": lambda text: text.replace(b" = ", b":\t"),
    "wrapped": lambda text: text.replace(b",", b",\\\n    "),
    "sorted": lambda text: b"".join(sorted(text.splitlines(keepends=True), reverse=True)),
    "no-final-newline": lambda text: text.rstrip(),
}


def edit_text_files(table):
    for name, edit in EDITS.items():
        for file in ("metadata.properties", "index_map", "star_tree_index_map"):
            path = table / name / "v3" / file
            path.write_bytes(edit(path.read_bytes()))


def write_editable(table):
    for name in ["untouched", *EDITS]:
        Segment(name, star_tree=50, size_keys=True).write(table)


def assert_all_read_alike(tables):
    aside = dict.fromkeys(["segmentName", "diskSizeInBytes"])
    stats = {name: each | aside for (_, name), each in all_stats(tables).items()}
    assert stats == dict.fromkeys(["untouched", *EDITS], stats["untouched"])
    assert read_json(tables / "problems.json") == {"problems": []}


def test_edited_files_read_alike(tree, empty_server):
    write_editable(empty_server.data / TABLE)
    edit_text_files(empty_server.data / TABLE)
    assert_all_read_alike(tree(empty_server.data))


@pytest.mark.concurrent
def test_edits_are_followed(start, empty_server):
    table = empty_server.data / TABLE
    write_editable(table)
    daemon = start(empty_server.data).wait_idle()
    edit_text_files(table)
    for name in EDITS:
        size = sum(path.stat().st_size for path in (table / name).rglob("*") if path.is_file())
        daemon.wait_until(lambda n=name, s=size: daemon.stats(TABLE, n)["diskSizeInBytes"] == s)
    assert_all_read_alike(daemon.wait_idle().tables)


def test_threads_that_start_together_read_the_same_numbers(empty_server):
    """A library's first call may race with another thread's, so each try needs a new process."""
    for name in "abcd":
        Segment(name, version="v1").write(empty_server.data / TABLE)
    runs = 20 if is_sanitized() else 500
    answers = {segstat("cat", "problems.json", empty_server.data).stdout for _ in range(runs)}
    assert [parse_json(answer)["problems"] for answer in answers] == [[]]
