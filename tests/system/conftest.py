"""Fixtures for the end-to-end tests. A test changes only its own tmp_path, so all can run at once.

SEGSTAT_BUILD names the build directory (default: build). SEGSTAT_SHARED names a directory with
more Pinot data in pinot/fixtures (default: ../shared); tests that need it skip without it.
"""

import contextlib
import itertools
import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness.mount import Mount, WatchedExport, unmount_under, why_fuse_is_unavailable  # noqa: E402
from harness.mounting import Namespace  # noqa: E402
from harness.programs import CHECKOUT, sanitizer_environment  # noqa: E402
from harness.recordings import Recording  # noqa: E402
from harness.servers import Cluster, Server, unpack_once  # noqa: E402


@pytest.fixture(autouse=True)
def _sanitizer_reports(monkeypatch):
    """Fails a test during which any process, however it was started, made a report."""
    with tempfile.TemporaryDirectory(prefix="segstat-reports-") as log_dir:
        os.chmod(log_dir, 0o1777)
        for name, value in sanitizer_environment(log_dir).items():
            monkeypatch.setenv(name, value)
        yield
        reports = [path.read_text(errors="replace") for path in Path(log_dir).iterdir()]
    if reports:
        # Printed, since pytest shows only the first of a teardown's failures.
        print(*reports, sep="\n")
        pytest.fail("a sanitizer made a report", pytrace=False)


@pytest.fixture
def stuck_threads(_sanitizer_reports, monkeypatch):
    """For a process that exits while a thread waits on a hung disk.

    LeakSanitizer must stop every thread first, and would wait for that one.
    """
    monkeypatch.setenv("ASAN_OPTIONS", f"{os.environ['ASAN_OPTIONS']}:detect_leaks=0")


@pytest.fixture
def cleanup(tmp_path):
    """An ExitStack that unwinds after the test. What is still mounted in tmp_path goes last."""
    with contextlib.ExitStack() as stack:
        stack.callback(unmount_under, tmp_path)
        yield stack


@pytest.fixture
def public_path():
    """Like tmp_path, but other users can reach it."""
    path = Path(tempfile.mkdtemp(prefix="segstat-public-"))
    path.chmod(0o755)
    yield path
    unmount_under(path)
    shutil.rmtree(path)


@pytest.fixture(scope="session")
def unpack(tmp_path_factory):
    """unpack(archive) gives a directory that all tests share, and none may change."""
    base = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        base = base.parent
    return lambda archive: unpack_once(archive, base / f"unpacked-{archive.name}")


@pytest.fixture(scope="session")
def sample(unpack):
    """The sample Cluster, to read only."""
    return Cluster(unpack(CHECKOUT / "contrib/sample/cluster.tar.xz"))


@pytest.fixture
def cluster(sample, tmp_path):
    """A fresh copy of the sample Cluster."""
    return sample.copy_to(tmp_path / "cluster")


@pytest.fixture
def server(sample, tmp_path):
    """A fresh copy of the sample's first Server, which has three tiers."""
    return sample.servers[0].copy_to(tmp_path / "server-0")


@pytest.fixture
def empty_server(tmp_path):
    """A Server with an empty data directory, to fill from harness.segments."""
    server = Server(tmp_path / "synthetic")
    server.data.mkdir(parents=True)
    return server


@pytest.fixture(scope="session")
def shared(unpack):
    """shared("pinot-1.5") gives that archive's directory, to read only, or skips the test."""
    fixtures = Path(os.environ.get("SEGSTAT_SHARED", CHECKOUT.parent / "shared")) / "pinot/fixtures"

    def find(name):
        archive = fixtures / f"{name}.tar.xz"
        if not archive.exists():
            pytest.skip(f"needs {archive}, which is not part of the project")
        return unpack(archive) / name

    return find


@pytest.fixture(scope="session", params=["pinot-0.11", "pinot-1.5", "pinot-1.6"])
def shared_cluster(request, shared):
    """Each Pinot release's Cluster in turn, to read only."""
    return Cluster(shared(request.param))


@pytest.fixture(scope="session")
def recordings(unpack):
    """Each recording's directory by name, to read only."""
    sets = (unpack(CHECKOUT / f"tests/data/{n}.tar.xz") / n for n in ("recordings", "loads"))
    return {path.name: path for directory in sets for path in directory.iterdir()}


@pytest.fixture
def recording(recordings, tmp_path, cleanup):
    """recording("add-indexes") gives a Recording at its start."""
    numbers = itertools.count()

    def begin(name):
        root = tmp_path / f"{name}-{next(numbers)}"
        return cleanup.enter_context(contextlib.closing(Recording(recordings[name], root)))

    return begin


@pytest.fixture
def fuse(cleanup):
    """Skips the test where FUSE is unavailable, and unmounts what it leaves in tmp_path."""
    if reason := why_fuse_is_unavailable():
        pytest.skip(reason)


@pytest.fixture
def mount(fuse, cleanup):
    """mount(*server.source) or mount("-o", "data", *server.source, at=dir) gives a ready Mount."""

    def start(*arguments, **options):
        return cleanup.enter_context(contextlib.closing(Mount(*arguments, **options))).start()

    return start


@pytest.fixture
def namespace(fuse, public_path):
    """A private mount Namespace, which needs root."""
    with contextlib.closing(Namespace(public_path / "dev")) as namespace:
        yield namespace


@pytest.fixture
def watched_export(cleanup):
    """watched_export(*server.source, to=dir) gives a ready WatchedExport."""

    def start(*arguments, **options):
        export = WatchedExport(*arguments, **options)
        return cleanup.enter_context(contextlib.closing(export)).start()

    return start
