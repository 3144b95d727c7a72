"""contrib/demo, the README's first command."""

import os
import shlex
from pathlib import Path

import pytest

from harness.mount import mounts_under
from harness.programs import BUILD, CHECKOUT, cat_json, read_json, run

BREAKDOWN = "events_OFFLINE/indexSizeBreakdown.json"


@pytest.fixture
def demo(tmp_path, cleanup):
    """Runs from elsewhere, with a space in the path of its files."""
    env = {"XDG_CACHE_HOME": str(tmp_path / "my cache"), "SEGSTAT_BUILD": str(BUILD)}

    def start(*arguments, wrapper=(), **options):
        command = [*wrapper, CHECKOUT / "contrib/demo", *arguments]
        return run(*command, env=env, cwd=tmp_path, timeout=600, **options)

    return start


def suggested(label, output):
    (line,) = [line for line in output.splitlines() if line.startswith(label)]
    return shlex.split(line.partition(":")[2])


def shown_tree(output):
    return Path(suggested("To see what else", output)[1]).parent


def assert_shows_events(output, server):
    tables = shown_tree(output)
    assert read_json(tables / BREAKDOWN) == cat_json(BREAKDOWN, *server.source)
    assert (tables / BREAKDOWN).read_text() in output
    assert "coldTier" in output
    assert "of 26 segments" not in output, "ratios should cover the whole sample"


def test_mounts_the_sample_twice_and_says_how_to_unmount(demo, fuse, server, tmp_path):
    for _ in range(2):
        output = demo().stdout
        assert_shows_events(output, server)
        assert mounts_under(tmp_path) == [shown_tree(output)]
    run(*suggested("To unmount", output))
    assert mounts_under(tmp_path) == []


def test_leaves_nothing_in_the_users_directory(demo, fuse, server):
    def listing():
        return run("find", server.root, "-printf", "%p %C@\n").stdout

    before = listing()
    output = demo("server-0/index/", server.path_map).stdout
    assert_shows_events(output, server)
    run(*suggested("To unmount", output))
    assert listing() == before


def test_exports_where_fuse_is_unavailable(demo, server, tmp_path):
    private = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    trial = run(*private, "true", status=None)
    if trial.returncode != 0:
        pytest.skip(f"cannot hide /dev/fuse: {trial.stderr}")
    hide = """mkdir dev && touch dev/null && mount --bind /dev/null dev/null &&
              ln -s /proc/self/fd dev/fd && mount -n --rbind dev /dev && exec "$@" """

    output = demo(wrapper=[*private, "sh", "-c", hide, "sh"]).stdout
    reason = output.partition("FUSE is unavailable")[2].partition("\n$")[0]
    assert "/dev/fuse" in reason
    assert_shows_events(output, server)
    assert "To unmount" not in output


def test_a_wrong_directory_is_not_blamed_on_fuse(demo, server):
    result = demo(server.root, status=1)
    assert str(server.data) in result.stderr
    assert "FUSE" not in result.stdout
