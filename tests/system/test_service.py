"""The ways in contrib/ to keep a daemon running: systemd, fstab and Pinot's Helm chart."""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import urllib.request

import pytest
import yaml

from harness.mount import Daemon, mounts_under
from harness.programs import (
    CHECKOUT,
    DEADLINE_SECONDS,
    SEGSTAT,
    SEGSTATFS,
    cat_json,
    parse_json,
    run,
    wait_until,
)

BREAKDOWN = "events_v1_OFFLINE/indexSizeBreakdown.json"
UNIT = (CHECKOUT / "contrib/systemd/segstatfs@.service.in").read_text()
UNIT = UNIT.replace("@bindir@", str(SEGSTATFS.parent))

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def unit_setting(name):
    return re.search(f"(?m)^{name}=(.*)$", UNIT)[1]


def unit_command(name, server):
    command = unit_setting(name).removeprefix("-").replace("$SEGSTAT_OPTIONS", server.path_map)
    return command.replace("%f", str(server.data)).split()


def test_systemd_accepts_the_unit(server, tmp_path):
    name = run("systemd-escape", "--template=segstatfs@.service", "--path", server.data).stdout
    (tmp_path / "segstatfs@.service").write_text(UNIT)
    verdict = run("systemd-analyze", "verify", "--man=no", tmp_path / name.strip())
    # Unknown keys and bad values are only warnings.
    assert "segstatfs" not in verdict.stdout + verdict.stderr


@pytest.mark.parametrize("kind", ["mount", "watched_export"])
def test_readiness_and_watchdog_messages(kind, request, server, public_path, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify:
        notify.bind(str(public_path / "notify"))
        notify.settimeout(DEADLINE_SECONDS)
        env = {"NOTIFY_SOCKET": notify.getsockname(), "WATCHDOG_USEC": "600000"}
        place = {"to": tmp_path / "export"} if kind == "watched_export" else {}
        request.getfixturevalue(kind)(*server.source, env=env, **place)

        assert b"READY=1" in notify.recv(4096).splitlines()
        for _ in range(3):
            wait_until(lambda: b"WATCHDOG=1" in notify.recv(4096).splitlines())


@needs_root
def test_the_units_commands_work_within_its_capabilities(fuse, cleanup, server):
    run("chown", "-R", "nobody:nogroup", server.root)
    server.data.chmod(0o700)
    names = unit_setting("CapabilityBoundingSet").lower().replace("cap_", "+").split()
    confined = ["setpriv", "--no-new-privs", f"--bounding-set=-all,{','.join(names)}"]
    command = confined + unit_command("ExecStart", server)
    daemon = Daemon(command, server.data / "tables", start_new_session=True)
    cleanup.enter_context(contextlib.closing(daemon)).start().wait_idle()
    assert daemon.json(BREAKDOWN) == cat_json(BREAKDOWN, *server.source)
    daemon.restart()
    assert daemon.log == ""

    # As when systemd kills the whole service, the helper that would unmount included.
    for child in run("pgrep", "--parent", str(daemon.pid), status=None).stdout.split():
        os.kill(int(child), signal.SIGKILL)
    daemon.kill()
    run(*confined, *unit_command("ExecStopPost", server), status=None)
    assert mounts_under(server.data) == []


@needs_root
def test_the_fstab_line_mounts(fuse, server, tmp_path):
    fstab = tmp_path / "fstab"
    text = (CHECKOUT / "contrib/fstab").read_text()
    fstab.write_text(text.replace("/var/pinot/server/data/index", str(server.data)))
    (server.data / "tables").mkdir()
    # mount(8) looks for its helper only in the system's directories, so one is borrowed.
    script = """mount -n --bind "$0" /usr/local/sbin && mount --fstab "$1" "$2" || exit
                cat "$2/$3"; umount "$2" """
    arguments = [SEGSTATFS.parent, fstab, server.data / "tables", BREAKDOWN]
    served = run("unshare", "--mount", "sh", "-c", script, *arguments).stdout
    assert parse_json(served) == cat_json(BREAKDOWN, *server.source)


@needs_root
def test_the_helm_sidecars_serve_metrics_unprivileged(server, public_path, cleanup):
    """Runs both containers' commands as their user, with directories in place of volumes."""
    values = (CHECKOUT / "contrib/helm/values.yaml").read_text()
    values = re.sub(r"(?<=[ =])/(?=stats|ledger|var/pinot)", f"{public_path}/", values)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    sidecar, exporter = yaml.safe_load(values.replace(":9100", address))["server"]["initContainers"]

    user = sidecar["securityContext"]["runAsUser"]
    volume, *writable = [mount["mountPath"] for mount in sidecar["volumeMounts"]]
    run("install", "-d", "-m", "2775", "-g", str(user), *writable)
    shutil.copytree(server.root, volume)
    shutil.copy(SEGSTAT, public_path)
    options = {"user": user, "group": user, "extra_groups": []}
    env = {"PATH": f"{public_path}:{os.environ['PATH']}"}
    daemon = Daemon(sidecar["command"], public_path / "stats/tables", env=env, **options)
    cleanup.enter_context(contextlib.closing(daemon)).start()

    process = subprocess.Popen(["prometheus-node-exporter", *exporter["args"]], **options)
    cleanup.callback(process.wait)
    cleanup.callback(process.terminate)

    def scrape():
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with contextlib.suppress(OSError), direct.open(f"http://{address}/metrics") as answer:
            return answer.read().decode()

    metrics = wait_until(scrape)
    assert "segstat_index_bytes{" in metrics
    assert "segstat_last_check_timestamp_seconds" in metrics
    assert "node_textfile_scrape_error 0" in metrics
    assert os.listdir(public_path / "ledger")
    daemon.stop()
    assert daemon.log == ""
