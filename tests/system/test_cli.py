"""segstat's command line, its messages, and the commands cat, inventory --rows and forget."""

import os
import pty
import re
import shutil
import signal
import sqlite3
import subprocess

import pytest

from harness.programs import CHECKOUT, SEGSTAT, cat_json, parse_json, run, segstat
from harness.segments import Column, Segment, index_sizes
from harness.sources import export, parse_lines, read_tree, take_inventory

TERMINAL_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\udc80-\udcff]")
ODD_NAMES = ['q"<b>&', "line\nbreak", "\x1b[2J\x9b", "bad\udcff", "bad\udcfe", "bad\\xFF", "größe"]


def commands():
    listing = segstat("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    return re.findall(r"(?m)^  (\w+)", listing)


def test_version():
    assert re.fullmatch(r"segstat \d+\.\d+\.\d+\n", segstat("--version").stdout)


def test_every_command_and_option_has_help_and_is_in_the_manual():
    manual = (CHECKOUT / "doc/man/segstat.1.scd").read_text()
    assert {"cat", "export", "inventory", "diff", "forget"} <= set(commands())
    for command in commands():
        text = segstat(command, "--help").stdout
        assert text.isascii() and text.startswith(f"Usage:\n  segstat {command} ")
        assert segstat("help", command).stdout == text
        assert f"\n## {command}\n" in manual
        for option in re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", text):
            assert f"*{option}*" in manual


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "Usage:"),
        (["frob"], "no command 'frob'"),
        (["--state=x", "cat"], "a command must come before"),
        (["cat", "summary.json"], "too few arguments"),
        (["diff", "a", "b", "c"], "too many arguments"),
        (["cat", "--frob", "summary.json", "."], "unknown option --frob"),
        (["inventory", "--compression=some", "."], "full, recorded or off"),
        (["inventory", "--server=a", "x", "y"], "only one source"),
        (["inventory", "-", "-"], "standard input"),
        (["diff", "-", "-"], "standard input"),
        (["export", "."], "needs --to"),
        (["export", "--to"], "--to"),
        (["export", "--watch", "--to=x", "-"], "needs a data directory"),
        (["export", "--watch", "--to=x", ".", "."], "only one data directory"),
        (["forget", "--no-state", ".", "t", "c", "i"], "no ledger"),
    ],
)
def test_usage_error(arguments, complaint, tmp_path):
    result = segstat(*arguments, status=2, cwd=tmp_path)
    assert complaint in result.stderr
    assert result.stdout == "" and os.listdir(tmp_path) == []


@pytest.mark.parametrize("command", ["inventory", "diff"])
def test_one_ledger_cannot_serve_two_servers(command, sample, tmp_path):
    directories = [server.data for server in sample.servers[:2]]
    result = segstat(command, f"--state={tmp_path}", *directories, status=2)
    assert "only one data directory" in result.stderr
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("below", ["..", "events_OFFLINE", "events_OFFLINE/events_3"])
def test_wrong_data_dir_names_the_right_one(below, sample):
    data = sample.servers[0].data
    result = segstat("cat", "summary.json", data / below, status=1)
    assert "no table directory" in result.stderr and f"try {data}\n" in result.stderr


def test_missing_source_is_named(tmp_path):
    result = segstat("inventory", tmp_path / "nowhere", status=1)
    assert f"{tmp_path}/nowhere: No such file or directory" in result.stderr


@pytest.mark.parametrize("arguments", [["--help"], ["cat", "--help"], ["cat", "README", "."]])
def test_full_disk_is_a_failure(arguments, tmp_path):
    with open("/dev/full", "w") as full:
        result = segstat(*arguments, stdout=full, status=1, cwd=tmp_path)
    assert "cannot write to standard output: No space left" in result.stderr


@pytest.mark.parametrize(("restore", "status"), [(True, -signal.SIGPIPE), (False, 1)])
def test_closed_pipe_ends_it_quietly(restore, status, sample):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        source = sample.servers[0].source
        result = segstat("inventory", *source, stdout=pipe, status=status, restore_signals=restore)
    assert result.stderr == ""


def test_progress_shows_on_a_terminal_and_is_wiped(sample, tmp_path):
    inventory = take_inventory(tmp_path / "a", *sample.servers[0].source).read_bytes()
    master, terminal = pty.openpty()
    with (
        open(master, "rb", buffering=0) as screen,
        subprocess.Popen(
            ["sh", "-c", 'exec "$0" cat summary.json - 2<>"$1"', SEGSTAT, os.ttyname(terminal)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            env=os.environ | {"TERM": "xterm"},
        ) as process,
    ):
        assert screen.read(17).startswith(b"\rReading segments")
        assert parse_json(process.communicate(inventory)[0])["tables"]
        os.write(terminal, b"|")
        shown = b""
        while not shown.endswith(b"|"):
            shown += screen.read(4096)
        os.close(terminal)
    assert shown.endswith(b"\r\x1b[K|")


def test_no_progress_without_a_terminal(sample, tmp_path):
    inventory = take_inventory(tmp_path / "a", *sample.servers[0].source)
    script = '(sleep 0.8; cat "$1") | "$0" cat summary.json -'
    assert run("sh", "-c", script, SEGSTAT, inventory).stderr == ""


@pytest.mark.parametrize(
    "path", ["/tables/{}", "tables/{}", "/{}", "//tables//{}", "{}/", "./tables/{}"]
)
def test_cat_takes_any_spelling_of_a_path(path, sample):
    source, name = sample.servers[0].source, "events_OFFLINE/size.json"
    assert segstat("cat", path.format(name), *source).stdout == segstat("cat", name, *source).stdout


def test_cat_of_a_table_named_tables(empty_server):
    Segment("s").write(empty_server.data / "tables_OFFLINE")
    for path in ["tables/indexSizeBreakdown.json", "/tables/tables/indexSizeBreakdown.json"]:
        assert cat_json(path, empty_server.data)["tableName"] == "tables"


def test_cat_gives_the_bytes_of_a_whole_export(sample, tmp_path):
    """cat does less work for each file, which must not show."""
    source = sample.servers[0].source
    for path, data in read_tree(export(tmp_path, *source)).items():
        if data is not None and re.match(r"[^/]*$|events_OFFLINE/(?!segments/events_[^0])", path):
            assert segstat("cat", path, *source, text=False).stdout == data, path


@pytest.mark.parametrize("kind", ["directory", "inventory", "tree"])
def test_cat_says_what_there_is_instead(kind, sample, tmp_path):
    source = sample.servers[0].source
    if kind != "directory":
        source = [(take_inventory if kind == "inventory" else export)(tmp_path / "x", *source)]
    complaints = {
        "event/size.json": "no table event; there are clicks_OFFLINE, clicks_REALTIME, events_OFF",
        "events_REALTIME/size.json": "no table events_REALTIME",
        "events/sizes.json": "TABLE/ has indexSizeBreakdown.json, storageBreakdown.json",
        "events": "TABLE/ has",
        "sumary.json": "the top of the tree has README, summary.json",
        "events/segments/events_0": "SEGMENT/ has stats.json",
        "events/segments/none/stats.json": "no segment none; events/segments.tsv lists",
        "status.json": "only a daemon",
        "changes.jsonl": "with a ledger",
    }
    if kind != "directory":
        complaints["diskUsage.json"] = "every source to be a data directory"
    for path, complaint in complaints.items():
        assert complaint in segstat("cat", path, *source, status=1).stderr
    off = segstat("cat", "--compression=OFF", "events/columns.tsv", *source, status=1)
    assert "compression is off" in off.stderr


@pytest.mark.parametrize("locale", ["C", "C.UTF-8", "de_DE.ISO-8859-1"])
def test_arguments_are_bytes_in_any_locale(locale, tmp_path):
    data, to = tmp_path / "dätä\udcff", tmp_path / "öut\udcff"
    Segment("s").write(data / "größe_OFFLINE")
    export(to, "--server=sérver\udcff", "--default-tier=größer", data, env={"LC_ALL": locale})
    result = segstat("cat", "größe/segments/s/stats.json", to, env={"LC_ALL": locale})
    stats = parse_json(result.stdout)
    assert (stats["server"], stats["tier"]) == ("sérver\\xFF", "größer")


def test_double_dash_ends_the_options(tmp_path):
    Segment("s").write(tmp_path / "-data/t_OFFLINE")
    summary = parse_json(segstat("cat", "--", "summary.json", "-data", cwd=tmp_path).stdout)
    assert summary["totalSegments"] == 1


def test_odd_names_stay_text_and_come_back_as_they_were(empty_server, tmp_path):
    data, before = empty_server.data, take_inventory(tmp_path / "before", empty_server.data)
    for name in ODD_NAMES:
        path = Segment("s", [Column('c"<i>', [1, 2])]).write(data / f"{name}_OFFLINE")
        path.rename(path.with_name(name))
    inventory = take_inventory(tmp_path / "after", data)

    for command in [["inventory"], ["inventory", "--rows"], ["diff", "--all", before]]:
        assert not TERMINAL_CONTROLS.search(segstat(*command, data).stdout)
    assert len(parse_lines(inventory.read_text())) == len(ODD_NAMES) + 2
    assert len(parse_json(segstat("diff", "--json", before, data).stdout)["tables"]) == 7
    for arguments in [["cat", "\x1b[2J\n/size.json", data], ["inventory", "\x1b[2J\n\udcff"]]:
        message = segstat(*arguments, status=1).stderr
        assert message.count("\n") == 1 and not TERMINAL_CONTROLS.search(message)

    tables = export(tmp_path / "out", inventory)
    for name in ODD_NAMES:
        assert os.listdir(tables / f"{name}_OFFLINE/segments") == [name]
    assert segstat("inventory", tables).stdout == inventory.read_text()


def load_rows(*source):
    rows = parse_lines(segstat("inventory", "--rows", *source).stdout)
    assert all(list(row) == list(rows[0]) for row in rows)
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE r ({', '.join(f'`{name}`' for name in rows[0])})")
    database.executemany(
        f"INSERT INTO r VALUES ({', '.join(f':{name}' for name in rows[0])})", rows
    )
    return lambda query: database.execute(query).fetchall()


def test_rows_add_up_in_sql(sample):
    ask, summary = load_rows(*sample.sources), cat_json("summary.json", *sample.sources)
    assert (
        ask("SELECT 1 FROM r GROUP BY server, segmentName, `column`, `index` HAVING count(*) > 1")
        == []
    )
    assert ask("SELECT sum(segmentSizeInBytes) FROM r") == [(summary["allReplicasSizeInBytes"],)]

    def sizes(entries):
        return {name: entry["sizePerReplicaInBytes"] for name, entry in entries.items()}

    by_tier = ask("SELECT tier, sum(segmentSizeInBytes) FROM r WHERE largestReplica GROUP BY 1")
    assert dict(by_tier) == sizes(summary["storageBreakdown"]["tiers"])
    by_index = "SELECT `index`, sum(sizeInBytes) FROM r WHERE largestReplica AND `index` NOTNULL"
    assert dict(ask(f"{by_index} GROUP BY 1")) == sizes(summary["indexSizeBreakdown"])

    expected = cat_json("events/compressionStats.json", *sample.sources)["compressionStats"]
    assert ask(
        "SELECT sum(rawIngestSizeInBytes), sum(onDiskSizeInBytes) FROM r"
        " WHERE largestReplica AND tableName = 'events_OFFLINE'"
    ) == [(expected["rawIngestSizePerReplicaInBytes"], expected["onDiskSizePerReplicaInBytes"])]


def test_rows_keep_an_unreadable_segment_and_leave_compression_out(empty_server):
    path = Segment("s").write(empty_server.data / "t_OFFLINE")
    shutil.rmtree(path / "v3")
    (path / "metadata.properties").write_text("garbage")
    (row,) = parse_lines(
        segstat("inventory", "--rows", "--compression=off", empty_server.data).stdout
    )
    assert (row["segmentName"], row["index"], row["sizeInBytes"]) == ("s", None, None)
    assert "codec" not in row


@pytest.mark.parametrize(
    ("column", "index", "files"),
    [("city", "inverted_index", "city.bitmap.inv"), ("-", "star_tree", "star_tree_index*")],
)
def test_forget_drops_a_remembered_index(column, index, files, empty_server):
    data, segment = empty_server.data, Segment("s", version="v1", star_tree=50)
    path, state = segment.write(data / "t_OFFLINE"), f"--state={data}/.segstat"

    def sizes():
        return index_sizes(cat_json("t/segments/s/stats.json", state, data))

    assert sizes() == segment.sizes()
    assert "no segment of t" in segstat("forget", data, "t", column, index, status=1).stderr
    for file in [*path.glob(files), path / "id.dict"]:
        file.unlink()
    assert sizes() == segment.sizes()

    assert "1 segment." in segstat("forget", data, "t", column, index).stdout
    key = (None if column == "-" else column, index)
    assert {k: v for k, v in sizes().items() if v is not None} == {
        k: v for k, v in segment.sizes().items() if k != key
    }


@pytest.mark.parametrize(
    ("line", "expected"),
    [("ex", "export"), ("export --wa", "--watch"), ("cat --compression rec", "recorded")],
)
def test_completion(line, expected):
    script = """
        . /usr/share/bash-completion/bash_completion; . "$0"; compopt() { :; }
        COMP_LINE=$1 COMP_POINT=${#1}; read -ra COMP_WORDS <<<"$1"
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _segstat; echo "${COMPREPLY[*]}"
    """
    completion = CHECKOUT / "contrib/completion/segstat"
    assert run("bash", "-c", script, completion, f"{SEGSTAT} {line}").stdout == f"{expected}\n"
