"""segstat report in a terminal and a pipe, and report.html in a browser."""

import contextlib
import html.parser
import os
import pty
import re
import struct
import subprocess
import termios
import unicodedata
import zlib

import pytest

from harness import awkward
from harness.programs import SEGSTAT, cat_json, run, segstat
from harness.segments import Column, Segment

STYLE = re.compile(r"\x1b\[\d+m")
TITLES = ["Tables", "Tiers", "Index types", "Costliest columns", "Worst ratios"]


def human(size):
    for power, unit in ((3, "GiB"), (2, "MiB"), (1, "KiB")):
        if size >= 1024**power:
            return f"{size / 1024**power:.1f} {unit}"
    return f"{size} bytes"


def piped(*arguments):
    """The report's parts by title, each a list of lines with single spaces and no bars."""
    text = segstat("report", *arguments).stdout
    assert text.replace("\n", "").isprintable()
    parts = [
        re.sub(" +", " ", re.sub(" [━╸]+", "", part)).splitlines() for part in text.split("\n\n")
    ]
    titled = {re.match(r"[A-Z][a-z ]+?(?=$| \+| \d| none)", p[0])[0]: p for p in parts[1:]}
    return {"heading": parts[0], **titled}


def on_terminal(columns, rows, *arguments, **variables):
    controller, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (rows, columns))
    env = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | variables
    with subprocess.Popen([SEGSTAT, "report", *arguments], stdout=terminal, env=env) as process:
        os.close(terminal)
        output = b""
        with contextlib.suppress(OSError):
            while data := os.read(controller, 65536):
                output += data
    os.close(controller)
    assert process.returncode == 0
    return output.decode().replace("\r\n", "\n")


def assert_fits(screen, columns, rows):
    lines = STYLE.sub("", screen).split("\n")
    assert len(lines) <= rows
    for line in lines:
        assert line.isprintable()
        assert sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line) <= columns, line


def write_tables(server, count):
    for i in range(count):
        column = Column("c", [3, 2, 1], indexes={"bloom_filter": 100 * i + 1})
        Segment("s_0", [column]).write(server.data / f"t{i}_OFFLINE")


def test_the_figures_are_those_of_the_table_files(sample):
    report = piped("--table=events", *sample.sources)
    assert report["heading"][0] == "events on 3 servers"

    def table_file(name):
        return cat_json(f"events/{name}.json", *sample.sources)[name]

    def assert_ranks(title, sizes):
        expected = sorted(sizes.items(), key=lambda item: -item[1])[:10]
        assert len(report[title]) == 1 + len(expected)
        for line, (name, size) in zip(report[title][1:], expected, strict=True):
            assert line.startswith(f"{name} {human(size)}")

    tiers = table_file("storageBreakdown")["tiers"]
    assert_ranks("Tiers", {name: tier["sizePerReplicaInBytes"] for name, tier in tiers.items()})
    types = table_file("indexSizeBreakdown")
    assert_ranks("Index types", {name: t["sizePerReplicaInBytes"] for name, t in types.items()})
    columns = table_file("columnIndexSizes")
    assert_ranks("Costliest columns", {name: sum(c.values()) for name, c in columns.items()})

    stats = table_file("compressionStats")
    assert report["heading"][2].startswith(f"Compression {stats['compressionRatio']:.2f}×")
    largest = sorted(table_file("columnCompressionStats"), key=lambda c: -c["onDiskSizeInBytes"])
    worst = min(largest[:24], key=lambda c: c["rawIngestSizeInBytes"] / c["onDiskSizeInBytes"])
    assert report["Worst ratios"][1].startswith(
        f"{worst['column']} {worst['compressionRatio']:.2f}×"
    )
    assert {"Costliest indexes", "Codecs", "Largest segments"} < report.keys()


def test_what_is_not_shown_is_summed(empty_server):
    write_tables(empty_server, 40)
    files = [f"t{i}_OFFLINE/segments/s_0/stats.json" for i in range(30)]
    rest = sum(cat_json(file, *empty_server.source)["diskSizeInBytes"] for file in files)
    tables = piped(*empty_server.source)["Tables"]
    assert tables[0] == f"Tables +30 more, {human(rest)}"
    assert [line.split()[0] for line in tables[1:]] == [f"t{i}_OFFLINE" for i in range(39, 29, -1)]


def test_a_raw_name_takes_both_halves_and_a_typed_name_one(server):
    assert {line.split()[0] for line in piped("--table=clicks", *server.source)["Tables"][1:]} == {
        "clicks_OFFLINE",
        "clicks_REALTIME",
    }
    segments = piped("--table=clicks_REALTIME/", *server.source)["Largest segments"][1:]
    assert segments and all(line.startswith("clicks__") for line in segments)
    assert "clicks_OFFLINE" in segstat("report", "--table=klicks", *server.source, status=1).stderr


def test_partial_coverage_shows_and_unknown_is_not_zero(empty_server):
    Segment("whole").write(empty_server.data / "some_OFFLINE")
    for table in ("some", "none"):
        path = Segment("stub").write(empty_server.data / f"{table}_OFFLINE")
        for name in ("columns.psf", "index_map"):
            (path / "v3" / name).unlink()

    report = piped(*empty_server.source)
    assert re.match(r"Per replica ≥ .*3 segments, 2 with unknown sizes", report["heading"][1])
    assert "(from 1 of 3 segments)" in report["heading"][2]
    assert re.match(r"some_OFFLINE ≥ .* ~[\d.]+×, from 1 of 2 segments", report["Tables"][1])
    assert all(" ≥ " in line for line in report["Index types"][1:])
    assert " ~" in report["Worst ratios"][1]

    report = piped("--table=none", *empty_server.source)
    assert report["heading"][2].startswith("Compression unknown")
    assert report["Index types"][1:] == ["text_index ≥ 700 bytes", "dictionary unknown"]
    assert not re.search(r"\b0 bytes|0\.00×", str(report))


def test_remote_bytes_count_and_are_named(empty_server):
    segment = Segment("stub", size_keys=True)
    path = segment.write(empty_server.data / "t_OFFLINE")
    for name in ("columns.psf", "index_map"):
        (path / "v3" / name).unlink()
    remote = sum(size for (_, index), size in segment.sizes().items() if index != "text_index")

    report = piped(*empty_server.source)
    assert report["heading"][1].endswith(f"(1 segment, {human(remote)} remote)")
    assert report["Tiers"][1].endswith(f"{human(remote)} remote")
    assert "≥" not in str(report)
    gauges = segstat("cat", "metrics.prom", *empty_server.source).stdout
    assert re.search(rf"(?m)^segstat_tier_remote_bytes\S+ {remote}$", gauges)


def test_the_disk_shows_only_when_it_is_known(server, tmp_path):
    (server.data / "events_OFFLINE/events_9.tar.gz").write_bytes(os.urandom(8 << 20))
    assert piped(*server.source)["Where the disk goes"][1].startswith("leftovers 8.0 MiB")
    inventory = tmp_path / "inventory.jsonl"
    inventory.write_text(segstat("inventory", *server.source).stdout)
    assert "Where the disk goes" not in piped(inventory)


def test_compression_off_leaves_ratios_out(server):
    for arguments in (["report"], ["report", "--table=events"], ["cat", "report.html"]):
        text = segstat(*arguments, "--compression=off", *server.source).stdout
        assert "Index types" in text
        assert not re.search("×|Compression|Codecs|Worst", text)


def test_an_empty_server(empty_server):
    report = piped(*empty_server.source)
    assert report["heading"][1] == "Per replica 0 bytes (0 tables, 0 segments)"
    assert report["Problems"] == ["Problems none"]


@pytest.mark.parametrize("options", [[], ["--table=events"]])
def test_the_whole_story_fits_80_by_24(server, options):
    screen = on_terminal(80, 24, *options, *server.source)
    assert_fits(screen, 80, 24)
    for title in [*TITLES[len(options) :], "Where the disk goes", "Problems"]:
        assert title in screen


@pytest.mark.parametrize("size", [(20, 10), (40, 20), (74, 30), (75, 24), (81, 25), (250, 70)])
def test_awkward_and_wide_names_fit_and_stay_text(empty_server, size):
    screen = on_terminal(*size, *awkward.fill(empty_server))
    assert_fits(screen, *size)
    assert "Problems" in screen
    if size[0] == 250:
        for text in ("数据表数据表", "line\\x0Abreak", "\\x1B[31mred", awkward.COLUMN):
            assert text in screen


def test_colour_is_only_for_terminals_that_want_it(server):
    coloured = on_terminal(100, 40, *server.source)
    assert STYLE.search(coloured)
    assert on_terminal(100, 40, *server.source, NO_COLOR="1") == STYLE.sub("", coloured)
    assert on_terminal(100, 40, *server.source, TERM="dumb") == STYLE.sub("", coloured)


class Page(html.parser.HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def browse(tmp_path):
    """browse(source, *flags) opens that source's report.html, and gives Chromium's output."""

    def open_report(source, *flags):
        page = tmp_path / "report.html"
        page.write_text(segstat("cat", "report.html", *source).stdout)
        quiet = "--no-first-run --disable-background-networking --disable-component-update"
        return run(
            "chromium",
            *f"--headless --disable-gpu --disable-quic --disable-sync {quiet}".split(),
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
            f"--user-data-dir={tmp_path}/profile",
            *flags,
            page.as_uri(),
        ).stdout

    return open_report


def test_the_page_has_the_same_story_and_names_stay_text(server, browse):
    source = awkward.fill(server)
    page = Page(browse(source, "--dump-dom"))
    assert not page.tags & {"script", "img", "link", "b", "a", "iframe"}
    assert not page.attributes & {"src", "href"}
    assert not re.search(r"url\(|@import", "".join(page.texts))

    report = piped(*source)
    for title in [*TITLES, "Where the disk goes", "Problems"]:
        assert title in page.texts
    for line in report["Tables"][1:]:
        name, size = re.match(r"(\S+) (.*?(?:iB|bytes))", line).groups()
        assert page.texts[page.texts.index(name) + 2] == size
    assert "</title><script>\\x1B[2J" in page.texts
    assert '</style>"\\n\\x0A\\x1B]0;title\\x07' in page.texts
    assert "plain_OFFLINE/<b>\\x1B[5m" in page.texts


def test_the_page_is_light_or_dark_as_the_reader_prefers(server, browse, tmp_path):
    def corner_brightness(scheme):
        shot = tmp_path / f"{scheme}.png"
        browse(
            server.source, f"--screenshot={shot}", f"--blink-settings=preferredColorScheme={scheme}"
        )
        png = shot.read_bytes()
        start = png.index(b"IDAT")
        (length,) = struct.unpack_from(">I", png, start - 4)
        # No PNG filter changes the first pixel, which follows the filter's own byte.
        return zlib.decompressobj().decompress(png[start + 4 :][:length])[1]

    assert corner_brightness(0) < 50 < 200 < corner_brightness(1)


def test_the_page_does_not_depend_on_the_order_of_sources(sample):
    path_map, *directories = sample.sources
    first = segstat("cat", "report.html", path_map, *directories).stdout
    assert segstat("cat", "report.html", path_map, *reversed(directories)).stdout == first


def test_the_page_stays_small(empty_server):
    write_tables(empty_server, 500)
    page = segstat("cat", "report.html", *empty_server.source).stdout
    assert "and 488 more" in page
    assert len(page) < 40_000
