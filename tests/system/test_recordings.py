"""A real Pinot server's file operations, replayed step by step."""

import time

import pytest

from harness.disk import assert_usage_adds_up, fingerprints
from harness.mounting import repeating
from harness.programs import cat_json, inventory, parse_json, segstat
from harness.recordings import RECORDINGS, RELOADS, TABLE, assert_matches_pinot, served_segments
from harness.replica import assert_table_balances

# Longer than the daemon takes to scan a segment after an event.
PAUSE_SECONDS = 0.04

TABLE_FILES = ["storageBreakdown.json", "columnIndexSizes.json", "columnCompressionStats.json"]


def subject_of(recording):
    """The name of the one segment that the recording changes."""
    names = recording.before.keys() | recording.after.keys()
    (name,) = (n for n in names if recording.before.get(n) != recording.after.get(n))
    return name


def figures_at_the_end(recording, paths):
    """Each file's bytes, as a first scan of the finished operation gives them."""
    recording.play_all()
    source = recording.server.source
    return {path: segstat("cat", path, *source, text=False).stdout for path in paths}


@pytest.mark.concurrent
@pytest.mark.parametrize("paused", [False, True], ids=["full-speed", "paused"])
@pytest.mark.parametrize("name", RECORDINGS)
def test_a_mount_follows_pinot(name, paused, recording, mount):
    replay = recording(name)
    source, subject = replay.server.source, subject_of(replay)
    daemon = mount(*source).wait_idle()
    assert_matches_pinot(served_segments(daemon), replay.before)

    def others():
        files = fingerprints(daemon.tables / TABLE / "segments")
        return {path: value for path, value in files.items() if not path.startswith(f"{subject}/")}

    stats_path = f"{TABLE}/segments/{subject}/stats.json"
    paths = [stats_path, *(f"{TABLE}/{file}" for file in TABLE_FILES)] if name in RELOADS else []
    old = {path: daemon.read(path) for path in paths}
    new = figures_at_the_end(recording(name), paths)
    others_before = others()

    def read_old_or_new(_):
        for path in paths:
            assert daemon.read(path) in (old[path], new[path])

    def assert_finished():
        assert_matches_pinot(served_segments(daemon), replay.after)
        assert served_segments(daemon) == first_look
        assert {path: daemon.read(path) for path in paths} == new
        assert_table_balances(daemon.json, TABLE)
        assert_usage_adds_up(daemon.json("diskUsage.json"), replay.server.root)
        assert daemon.read("changes.jsonl")

    with repeating(read_old_or_new):
        for step in replay.play():
            if paused:
                time.sleep(PAUSE_SECONDS)
            if paused and paths:
                one_shot = segstat("cat", stats_path, *source, text=False).stdout
                assert one_shot in (old[stats_path], new[stats_path]), step
        first_look = inventory("--no-state", *source)
        daemon.wait_for(assert_finished)

    assert others() == others_before
    if name in RELOADS:
        logged = {parse_json(line)["kind"] for line in daemon.read("changes.jsonl").splitlines()}
        assert logged <= {"indexAdded", "indexRemoved", "indexResized", "tierChanged"}


def named_tier_directories(server):
    """The tier directory of the recordings, if a .tier file names it."""
    is_named = any(path.stat().st_size > 0 for path in server.data.glob("*/*.tier"))
    return {server.root / "cold"} if is_named else set()


@pytest.mark.parametrize("name", RECORDINGS)
def test_commands_add_up_at_every_step_and_learn_nothing_false(name, recording, tmp_path):
    """A command does not wait, so it sees each step as a daemon would if Pinot hung there."""
    replay = recording(name)
    source = [f"--state={tmp_path}/state", *replay.server.source]
    finished = recording(name)
    finished.play_all()
    old, new = inventory(*source), inventory(*finished.server.source)

    roots = {replay.server.data} | named_tier_directories(replay.server)
    for step in replay.play():
        print(step)
        # Nothing on disk tells of a tier that its first segment is still being copied to.
        roots |= named_tier_directories(replay.server)
        assert_usage_adds_up(cat_json("diskUsage.json", *source), *roots)
        if name in RELOADS:
            assert inventory(*source) in (old, new)
    assert inventory(*source) == new
    assert_matches_pinot(new, replay.after)


def test_a_recoded_column_is_mixed(recording, mount):
    replay = recording("recode-text-star-tree")
    daemon = mount(*replay.server.source).wait_idle()

    def agent():
        rows = daemon.json(f"{TABLE}/columnCompressionStats.json")["columnCompressionStats"]
        return next(row for row in rows if row["column"] == "agent")

    before = agent()
    assert before["codec"] == "DICT_ENCODED"
    replay.play_all()
    daemon.wait_until(lambda: agent()["codec"] == "MIXED")
    daemon.wait_idle()
    segments = {codec: row["segments"] for codec, row in agent()["codecBreakdown"].items()}
    assert segments == {"DICT_ENCODED": 1, "ZSTANDARD": 1}
    assert agent()["rawIngestSizeInBytes"] == before["rawIngestSizeInBytes"]
