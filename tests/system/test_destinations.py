"""--state and --to never write inside a table directory."""

import os

import pytest

from harness.programs import segstat, segstatfs
from harness.segments import Segment, write_tier_file
from harness.sources import take_inventory


@pytest.fixture
def root(tmp_path):
    """A server with a tier and a linked table, below a directory that is named like a table."""
    root = tmp_path / "site_OFFLINE"
    Segment("s").write(root / "data/t_OFFLINE")
    (root / "data/empty_REALTIME").mkdir()
    cold = Segment("c", version="v1").write(root / "cold/t_OFFLINE")
    write_tier_file(root / "data/t_OFFLINE/c.tier", "cold", cold)
    Segment("s").write(root / "disk/big")
    (root / "data/linked_OFFLINE").symlink_to("../disk/big/")
    (root / "disk/segment").symlink_to("../data/t_OFFLINE/s")
    (root / "dangling").symlink_to("cold/t_OFFLINE/later")
    (root / "loop").symlink_to("loop")
    return root


def listing(root):
    return sorted(os.walk(root))


@pytest.mark.parametrize(
    ("path", "table"),
    [
        ("data/t_OFFLINE", "data/t_OFFLINE"),
        ("data/t_OFFLINE/new/deeper/", "data/t_OFFLINE"),
        ("data/t_OFFLINE/s/v3", "data/t_OFFLINE"),
        ("data/empty_REALTIME/new", "data/empty_REALTIME"),
        ("data/new_OFFLINE", "data/new_OFFLINE"),
        ("cold/t_OFFLINE/new", "cold/t_OFFLINE"),
        ("cold/new_OFFLINE/new", "cold/new_OFFLINE"),
        ("absent/../data/t_OFFLINE/new", "data/t_OFFLINE"),
        ("absent/../disk/segment/new", "data/t_OFFLINE"),
        ("disk/segment/new", "data/t_OFFLINE"),
        ("dangling/new", "cold/t_OFFLINE"),
        ("data/linked_OFFLINE/new", "data/linked_OFFLINE"),
        ("disk/big/new", "data/linked_OFFLINE"),
    ],
)
def test_a_path_inside_a_table_is_refused(root, path, table):
    before, data = listing(root), root / "data"
    for program, *arguments in (
        [segstat, "export", "--to", path, data],
        [segstat, "export", "--watch", "--to", path, data],
        [segstat, "export", "--watch", "--to=out", "--state", path, data],
        [segstat, "report", "--state", path, data],
        [segstat, "forget", "--state", path, data, "t", "id", "bloom_filter"],
        [segstatfs, "-o", f"state={path}", data],
    ):
        message = program(*arguments, cwd=root, status=2).stderr
        assert f"is inside the table directory {root / table}," in message
    assert listing(root) == before


@pytest.mark.parametrize("version", ["v1", "v3"])
def test_a_path_inside_a_linked_segment_is_refused(root, version):
    segment = Segment("far", version=version).write(root / "disk")
    (root / "data/t_OFFLINE/far").symlink_to(segment)
    result = segstat("export", "--to", segment / "new", root / "data", status=2)
    assert f"is inside the segment directory {segment}," in result.stderr


def test_dots_after_a_link_lead_where_the_kernel_goes(root):
    result = segstat("export", "--to=disk/segment/../new", "data", cwd=root, status=2)
    assert f"the table directory {root}/data/t_OFFLINE," in result.stderr


def test_the_table_need_not_be_one_of_the_sources(root, tmp_path):
    inventory = take_inventory(tmp_path / "inventory", root / "data")
    result = segstat("export", "--to", root / "cold/t_OFFLINE", inventory, status=2)
    assert "inside the table directory" in result.stderr


@pytest.mark.parametrize(
    "path",
    [
        "new",
        "data/new",
        "cold/new",
        "disk/bigger",
        "reports/t_OFFLINE",
        "data/t_OFFLINE/absent/../../new",
    ],
)
def test_other_paths_are_accepted(root, path):
    tables = listing(root / "data/t_OFFLINE")
    segstat("export", f"--to={path}", f"--state={path}/ledger", "data", cwd=root)
    assert {"ledger", "tables"} <= set(os.listdir(os.path.normpath(root / path)))
    assert listing(root / "data/t_OFFLINE") == tables


def test_a_loop_of_links_is_an_error(root):
    result = segstat("export", "--to=loop/new", "data", cwd=root, status=1)
    assert "Too many levels of symbolic links" in result.stderr
