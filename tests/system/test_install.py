"""An installed copy works away from the checkout. All is installed under temporary directories."""

import contextlib
import os
import shutil

import pytest

from harness.mount import Mount
from harness.programs import CHECKOUT, cat_json, run

BREAKDOWN = "events_OFFLINE/indexSizeBreakdown.json"
BUILD_SECONDS = 1200

INSTALLED = [
    "bin/segstat",
    "bin/segstatfs",
    "lib/systemd/system/segstatfs@.service",
    "share/bash-completion/completions/segstat",
    "share/bash-completion/completions/segstatfs",
    "share/man/man1/segstat.1",
    "share/man/man1/segstatfs.1",
    "share/man/man5/segstat.5",
]

pytestmark = pytest.mark.slow


def assert_works(prefix, server):
    for name in INSTALLED:
        assert (prefix / name).exists() or (prefix / f"{name}.gz").exists(), name
    with contextlib.closing(Mount(*server.source, program=prefix / "bin/segstatfs")) as mount:
        assert mount.start().json(BREAKDOWN) == cat_json(BREAKDOWN, *server.source)
        assert "events" in run(prefix / "bin/segstat", "report", mount.tables, cwd="/").stdout


def test_installed_from_a_clone(fuse, server, tmp_path):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout")
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run("git", "clone", "--depth=1", CHECKOUT.as_uri(), clone)
    run("meson", "setup", "build", f"--prefix={prefix}", "--buildtype=plain", cwd=clone)
    run("meson", "install", "-C", "build", cwd=clone, timeout=BUILD_SECONDS)
    shutil.rmtree(clone)
    assert_works(prefix, server)


def test_installed_from_the_deb(fuse, server, tmp_path):
    options = {"DEB_BUILD_OPTIONS": f"noopt noautodbgsym parallel={os.cpu_count()}"}
    run(CHECKOUT / "contrib/build-deb", "out", cwd=tmp_path, env=options, timeout=BUILD_SECONDS)
    (deb,) = (tmp_path / "out").glob("segstat_*.deb")

    assert "fuse3" in run("dpkg-deb", "--field", deb, "Depends").stdout.strip().split(", ")
    assert "Inst segstat " in run("apt-get", "install", "--simulate", "--reinstall", deb).stdout
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    unit = (tmp_path / "root/usr/lib/systemd/system/segstatfs@.service").read_text()
    assert "ExecStart=/usr/bin/segstatfs " in unit
    assert_works(tmp_path / "root/usr", server)
