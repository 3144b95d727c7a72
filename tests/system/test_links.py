"""Root follows another user's link only to where that user may go."""

import os

import pytest

from harness.disk import files_under, fingerprints
from harness.mounting import NOBODY, TABLE, needs_root
from harness.programs import cat_json, inventory, run, segstat
from harness.replica import problem_kinds
from harness.segments import Column, Segment, content_dir, index_sizes, write_tier_file

pytestmark = needs_root


@pytest.fixture
def data(public_path):
    Segment("own").write(public_path / "data" / TABLE)
    run("chown", "-R", f"{NOBODY}:{NOBODY}", public_path / "data")
    return public_path / "data"


def plant(public_path, closed):
    """Returns a segment of which `closed` names the part that only root may read."""
    path = Segment("s", [Column("secret", [2, 1])]).write(public_path / "root" / TABLE)
    (path.parent / "secret.tar.gz").touch()
    os.utime(path.parent / "secret.tar.gz", (0, 0))
    if closed == "parent":
        (public_path / "root").chmod(0o700)
    for entry in [path.parent, *path.parent.rglob("*")] if closed == "files" else []:
        entry.chmod(0o750 if entry.is_dir() else 0o640)
    return path


def link(path, target, owner=NOBODY):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    os.lchown(path, owner, 0)


def through_a_tier_file(data, secret):
    write_tier_file(data / TABLE / "s.tier", "cold", secret)
    os.chown(data / TABLE / "s.tier", NOBODY, NOBODY)


def through_roots_own_link(data, secret):
    link(data.parent / "between", secret.parent)
    link(data / "u_OFFLINE", "../between", owner=0)


WAYS = {
    "table": lambda data, secret: link(data / "u_OFFLINE", secret.parent),
    "segment": lambda data, secret: link(data / TABLE / "s", secret),
    "v3": lambda data, secret: link(data / TABLE / "s/v3", secret / "v3"),
    "files": lambda data, secret: [
        link(data / TABLE / "s/v3" / file.name, file) for file in files_under(secret)
    ],
    "tier file": through_a_tier_file,
    "a link of root's own": through_roots_own_link,
}


@pytest.mark.parametrize("closed", ["parent", "files", "nothing"])
@pytest.mark.parametrize("way", WAYS)
def test_a_link_shows_only_what_its_owner_may_read(way, closed, data, public_path, watched_export):
    WAYS[way](data, plant(public_path, closed))
    daemon = watched_export(data, to=public_path / "out").wait_idle()
    leaks = [file for file in files_under(daemon.tables) if b"secret" in file.read_bytes()]
    assert bool(leaks) == (closed == "nothing")
    assert problem_kinds(daemon.stats(TABLE, "own")) == set()


def test_roots_own_link_is_followed_anywhere(data, public_path):
    link(data / TABLE / "s", plant(public_path, "parent"), owner=0)
    assert ("secret", "dictionary") in index_sizes(inventory(data)["s"])


def test_a_private_parent_of_the_data_does_not_stop_a_relative_link(data, public_path):
    """As under a container runtime's directory, which the container's user never passes."""
    segment = Segment("s")
    segment.write(data / "elsewhere" / TABLE)
    link(data / TABLE / "s", f"../elsewhere/{TABLE}/s")
    tiered = segment.write(public_path / "tier" / "u_OFFLINE")
    write_tier_file(data / "u_OFFLINE/s.tier", "cold", "/tier/u_OFFLINE/s")
    os.chown(data / "u_OFFLINE/s.tier", NOBODY, NOBODY)
    public_path.chmod(0o700)
    for table in (TABLE, "u_OFFLINE"):
        path_map = f"--path-map=/tier={tiered.parents[1]}"
        stats = cat_json(f"{table}/segments/s/stats.json", path_map, data)
        assert index_sizes(stats) == segment.sizes()


@pytest.mark.parametrize("closed", ["parent", "nothing"])
@pytest.mark.parametrize("way", ["table", "segment", "v3"])
def test_stamp_writes_only_where_the_links_owner_may(way, closed, data, public_path):
    secret = plant(public_path, closed)
    WAYS[way](data, secret)
    path = data / ("u_OFFLINE" if way == "table" else TABLE) / "s"
    before = fingerprints(secret)
    assert "not stamped" in segstat("stamp", path, status=1).stderr
    assert fingerprints(secret) == before

    if way != "v3":
        run("chown", "-R", f"{NOBODY}:{NOBODY}", public_path / "root")
        segstat("stamp", path)
        assert "segstat.stamped" in (content_dir(secret) / "metadata.properties").read_text()
