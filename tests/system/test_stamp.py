"""segstat stamp: the sizes travel in metadata.properties."""

import contextlib
import ctypes
import mmap
import os
import re
import shutil
import signal
import subprocess

import pytest

from harness.faults import Disk
from harness.mounting import NOBODY, needs_root
from harness.programs import SEGSTAT, cat_json, run, segstat
from harness.segments import Column, Segment, content_dir, drop_index, index_sizes, set_property

TABLE = "t_OFFLINE"
VALUE_KEY = re.compile(rb"(?m)^column\..*\.forwardIndex\.\w+ = .*\n")
BOOKKEEPING = ("metadata.properties", "creation.meta")


@pytest.fixture(params=["v3", "v1"])
def built(request, empty_server):
    segment = Segment("t_0", version=request.param, star_tree=900)
    return segment, segment.write(empty_server.data / TABLE)


def metadata(segment_dir):
    return content_dir(segment_dir) / "metadata.properties"


def stats(segment_dir):
    path = f"{segment_dir.parent.name}/segments/{segment_dir.name}/stats.json"
    return cat_json(path, "--no-state", segment_dir.parents[1])


def snapshot(directory):
    files = [path for path in directory.rglob("*") if path.is_file()]
    return {path: (path.read_bytes(), path.stat().st_ino) for path in files}


def evict(segment_dir):
    for path in content_dir(segment_dir).iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name not in BOOKKEEPING:
            path.unlink()


def ratios(segment_stats):
    fields = ("codec", "rawIngestSizeInBytes", "onDiskSizeInBytes", "compressionRatio")
    return {row["column"]: [row.get(field) for field in fields] for row in segment_stats["columns"]}


def sample_segments(server):
    found = server.data.glob("*/*/**/metadata.properties")
    return sorted(path.parents[1] if path.parent.name == "v3" else path.parent for path in found)


def test_adds_keys_and_leaves_every_other_byte(built):
    segment, path = built
    before = snapshot(path)
    segstat("stamp", path)

    after = snapshot(path)
    old, new = before.pop(metadata(path))[0], after.pop(metadata(path))[0]
    assert after == before
    assert new.startswith(old)
    added = dict(line.split(" = ") for line in new[len(old) :].decode().splitlines())
    expected = {
        f"{'segment' if column is None else 'column.' + column}.indexSizeInBytes.{index}": str(size)
        for (column, index), size in segment.sizes().items()
    }
    for column in segment.columns:
        prefix = f"column.{column.name}.forwardIndex."
        kind = "raw" if column.raw else "dictionaryEncoded"
        expected[f"{prefix}{kind}UncompressedValueSizeInBytes"] = str(column.value_bytes)
        if column.raw:
            expected[f"{prefix}rawChunkCompressionType"] = "PASS_THROUGH"
    assert added == expected | {"segstat.stamped": "1"}


def test_second_stamp_changes_nothing(server):
    segments = sample_segments(server)
    segstat("stamp", *segments)
    once = snapshot(server.data)
    assert segstat("stamp", *segments).stdout.count("up to date") == len(segments)
    assert snapshot(server.data) == once


def test_writes_the_value_keys_that_pinot_wrote(server):
    compared = 0
    for path in sample_segments(server):
        original = metadata(path).read_bytes()
        if VALUE_KEY.search(original):
            metadata(path).write_bytes(VALUE_KEY.sub(b"", original))
            segstat("stamp", path)
            stamped = metadata(path).read_bytes()
            assert sorted(VALUE_KEY.findall(stamped)) == sorted(VALUE_KEY.findall(original))
            compared += 1
    assert compared > 10


def test_sizes_and_ratios_survive_losing_all_index_data(server):
    for path in sample_segments(server):
        before = stats(path)
        segstat("stamp", path)
        evict(path)
        after = stats(path)
        assert index_sizes(after) == index_sizes(before), path
        assert ratios(after) == ratios(before), path
        assert after["remoteSizeInBytes"] == sum(index_sizes(before).values())


def test_corrects_wrong_keys_and_clears_those_ruled_out(built):
    segment, path = built
    with open(metadata(path), "a") as file:
        file.write(
            "column.id.indexSizeInBytes.bloom_filter = -5\n"
            "column.id.indexSizeInBytes.bloom_filter = 7\n"
            "column.city.forwardIndex.dictionaryEncodedUncompressedValueSizeInBytes = 1\n"
            "column.city.forwardIndex.rawChunkCompressionType = LZ4\n"
            "column.url.indexSizeInBytes.dictionary = 40\n"
            "column.gone.indexSizeInBytes.forward_index = 40\n"
            "column.gone.forwardIndex.rawUncompressedValueSizeInBytes = 40\n"
            "segment.indexSizeInBytes.text_index = 40\n"
            "# a comment\n"
            "column.id.indexSizeInBytes.text_index = 55\n"
        )
    assert "updated 2 and cleared 6" in segstat("stamp", path).stdout
    text = metadata(path).read_text()
    assert "# a comment\n" in text and "gone" not in text
    assert "column.id.indexSizeInBytes.text_index = 55\n" in text
    assert index_sizes(stats(path)) == segment.sizes()
    assert ratios(stats(path))["city"][1] == segment.columns[1].value_bytes


def test_reset_clears_the_keys_of_absent_indexes(built):
    _, path = built
    key = "column.url.indexSizeInBytes.text_index"
    segstat("stamp", path)
    drop_index(path, "url", "text_index")
    segstat("stamp", path)
    assert key in metadata(path).read_text()

    assert "cleared 1" in segstat("stamp", "--reset", path).stdout
    assert key not in metadata(path).read_text()


def test_stamping_again_ends_the_stale_keys_of_release_0_1(built):
    segment, path = built
    segstat("stamp", path)
    set_property(metadata(path), "segstat.stamped", None)
    drop_index(path, "url", "text_index")
    assert stats(path)["remoteSizeInBytes"] == segment.sizes()["url", "text_index"]

    assert "added 1 keys" in segstat("stamp", path).stdout
    assert (stats(path)["remoteSizeInBytes"], stats(path)["problems"]) == (0, [])


def test_partial_copy_keeps_its_keys(built):
    _, path = built
    segstat("stamp", path)
    evict(path)
    before = snapshot(path)
    assert "up to date" in segstat("stamp", path).stdout
    assert "partial" in segstat("stamp", "--reset", path, status=1).stderr
    assert snapshot(path) == before


def test_dry_run_writes_nothing(built):
    _, path = built
    before = snapshot(path)
    assert "would add 14 keys" in segstat("stamp", "--dry-run", f"{path}/").stdout
    assert snapshot(path) == before


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_keeps_the_line_ends_and_the_charset_of_keys(empty_server, line_end):
    segment = Segment("t_0", [Column("größe", ["a", "bc"]), Column("k=v a", [1, 2])], "v1")
    path = segment.write(empty_server.data / TABLE)
    text = metadata(path).read_text().replace("\n", line_end)
    metadata(path).write_bytes(text.encode("latin-1"))
    segstat("stamp", path)

    stamped = metadata(path).read_bytes().decode("latin-1")
    assert f"column.größe.indexSizeInBytes.dictionary = 4{line_end}" in stamped
    assert "\n" not in stamped.replace(line_end, "")
    evict(path)
    assert index_sizes(stats(path)) == segment.sizes()


@needs_root
def test_keeps_owner_and_mode(built):
    _, path = built
    os.chown(metadata(path), NOBODY, NOBODY)
    metadata(path).chmod(0o640)
    segstat("stamp", path)
    status = metadata(path).stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o7777) == (NOBODY, NOBODY, 0o640)


def cut_metadata(path, length):
    metadata(path).write_bytes(metadata(path).read_bytes()[:length])


def spoil_marker(path):
    with open(path / "v3/columns.psf", "r+b") as packed:
        packed.write(b"oops")


def repeat_entry(path):
    (path / "v3/index_map").write_bytes((path / "v3/index_map").read_bytes() * 2)


REFUSALS = {
    "backup": (lambda path: shutil.copytree(path, f"{path}.segment.bak"), "not settled"),
    "inprogress": (lambda path: (path / "id.inv.inprogress").touch(), "not settled"),
    "compaction": (lambda path: (path / "v3/columns.psf.tmp").touch(), "not settled"),
    "rewrite": (repeat_entry, "not settled"),
    "being-saved": (lambda path: cut_metadata(path, -1), "not settled"),
    "empty": (lambda path: cut_metadata(path, 0), "damaged"),
    "marker": (spoil_marker, "damaged"),
    "no-metadata": (lambda path: metadata(path).unlink(), "not a segment"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_refusal_touches_nothing_and_costs_only_that_segment(empty_server, case):
    spoil, reason = REFUSALS[case]
    bad, good = (Segment(name).write(empty_server.data / TABLE) for name in ("bad", "good"))
    spoil(bad)
    before = snapshot(bad)
    result = segstat("stamp", bad, good, status=1)
    assert f"{bad}: not stamped" in result.stderr and reason in result.stderr
    assert snapshot(bad) == before
    assert "indexSizeInBytes" in metadata(good).read_text()


@contextlib.contextmanager
def mapped(path):
    """With no descriptor left open, as in Pinot. The mmap module would keep one."""
    libc = ctypes.CDLL(None)
    libc.mmap.restype = ctypes.c_ssize_t
    size = ctypes.c_size_t(1)
    with open(path, "rb") as file:
        how = (mmap.PROT_READ, mmap.MAP_SHARED, file.fileno(), ctypes.c_long(0))
        address = libc.mmap(None, size, *how)
    assert address != -1
    try:
        yield
    finally:
        libc.munmap(ctypes.c_void_p(address), size)


def assert_refused_while_in_use(path, use):
    before = snapshot(path)
    with use(content_dir(path) / "url.lucene.v912.index/_0.cfs"):
        assert "open or mapped" in segstat("stamp", path, status=1).stderr
    assert snapshot(path) == before
    segstat("stamp", path)


@pytest.mark.parametrize("use", [open, mapped])
def test_refuses_a_segment_in_use(built, use):
    assert_refused_while_in_use(built[1], use)


@needs_root
def test_refuses_a_segment_mapped_in_a_container(tmp_path, cleanup):
    lower, upper, work, root = (tmp_path / name for name in ("lower", "upper", "work", "root"))
    for directory in (lower, upper, work, root):
        directory.mkdir()
    layers = f"lowerdir={lower},upperdir={upper},workdir={work}"
    if (mounted := run("mount", "-t", "overlay", "-o", layers, "x", root, status=None)).returncode:
        pytest.skip(f"cannot mount an overlay: {mounted.stderr}")
    cleanup.callback(run, "umount", "-l", root)
    assert_refused_while_in_use(Segment("s").write(root / TABLE), mapped)


def test_stamps_where_files_cannot_be_unnamed(built, fuse, cleanup):
    """bindfs has no O_TMPFILE, like a container's overlay before Linux 6.10."""
    _, path = built
    cleanup.enter_context(contextlib.closing(Disk(path.parent)))
    before = snapshot(path).keys()
    segstat("stamp", path)
    assert "indexSizeInBytes" in metadata(path).read_text()
    assert snapshot(path).keys() == before


@pytest.mark.parametrize("call", ["write", "fchown", "fchmod", "fsync", "linkat", "renameat"])
def test_kill_at_each_step_leaves_the_file_untouched(built, tmp_path, call):
    _, path = built
    before = snapshot(path)
    trace = ["strace", "-o", tmp_path / "trace", "-e", f"inject={call}:signal=KILL"]
    killed = run(*trace, SEGSTAT, "stamp", path, status=None, stdout=subprocess.DEVNULL)
    assert killed.returncode == -signal.SIGKILL
    assert snapshot(path)[metadata(path)] == before[metadata(path)]
    assert stats(path)["problems"] == []

    segstat("stamp", path)
    assert snapshot(path).keys() == before.keys()
