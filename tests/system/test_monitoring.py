"""metrics.prom and status.prom, and the rules and dashboard in contrib, in a real Prometheus."""

import functools
import http.server
import json
import re
import socket
import subprocess
import threading
import time
import urllib.parse
import urllib.request

import pytest

from harness import awkward
from harness.programs import CHECKOUT, cat_json, read_json, run, segstat, wait_until
from harness.segments import Column, Segment

RULES = CHECKOUT / "contrib/prometheus/alerts.yml"
DASHBOARD = CHECKOUT / "contrib/grafana/dashboard.json"
DAY_MILLIS = 86_400_000


def parse(text):
    """The samples as (name, labels, value), once promtool has found no fault.

    Its style check refuses camel case, which Pinot's own label tableType has.
    """
    run("promtool", "check", "metrics", input=text.replace(',tableType="', ',table_type="'))
    samples = []
    for line in text.split("\n")[:-1]:
        if not line.startswith("#"):
            name, labels, value = re.fullmatch(r"(\w+)(?:\{(.*)\})? (\S+)", line).groups()
            pairs = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*")', labels or "")
            samples.append((name, {key: json.loads(text) for key, text in pairs}, float(value)))
    series = [(name, tuple(labels.items())) for name, labels, _ in samples]
    assert len(set(series)) == len(series)
    return samples


def metrics(*source):
    return parse(segstat("cat", "metrics.prom", *source).stdout)


def values(samples, name, **wanted):
    return [v for n, labels, v in samples if n == name and wanted.items() <= labels.items()]


@pytest.mark.parametrize("table", ["events", "shop.orders"])
def test_gauges_agree_with_the_table_files(sample, table):
    samples = metrics(*sample.sources)
    labels = {"table": table, "tableType": "OFFLINE", "database": table.rpartition(".")[0]}
    gauge = functools.partial(values, samples, **labels)

    storage = cat_json(f"{table}_OFFLINE/storageBreakdown.json", *sample.sources)
    tiers = storage["storageBreakdown"]["tiers"]
    assert len(gauge("segstat_tier_bytes")) == len(tiers)
    for tier, figures in tiers.items():
        assert gauge("segstat_segments", tier=tier) == [figures["count"]]
        assert gauge("segstat_tier_bytes", tier=tier) == [figures["sizePerReplicaInBytes"]]
        assert gauge("segstat_tier_remote_bytes", tier=tier) == [0]
        for index, size in figures["indexSizeBreakdown"].items():
            assert gauge("segstat_index_bytes", tier=tier, index=index) == [*size.values()]

    stats = cat_json(f"{table}_OFFLINE/compressionStats.json", *sample.sources)["compressionStats"]
    assert gauge("segstat_raw_ingest_bytes") == [stats["rawIngestSizePerReplicaInBytes"]]
    assert gauge("segstat_on_disk_bytes") == [stats["onDiskSizePerReplicaInBytes"]]
    assert gauge("segstat_compression_ratio") == [stats["compressionRatio"]]
    assert gauge("segstat_segments_with_compression_stats") == [stats["segmentsWithStats"]]


def test_disk_and_problem_gauges_add_up_over_servers(sample):
    samples = metrics(*sample.sources)
    for bucket, usage in cat_json("diskUsage.json", *sample.sources)["buckets"].items():
        assert sum(values(samples, "segstat_disk_bytes", bucket=bucket)) == usage["allocatedBytes"]
    problems = cat_json("problems.json", *sample.sources)["problems"]
    assert sum(values(samples, "segstat_problems")) == len(problems)
    assert values(samples, "segstat_problems", kind="damaged") == [0]


def test_series_do_not_grow_with_segments_or_columns(empty_server):
    def series_for(table, n_segments, n_columns):
        columns = [Column(f"c{i}", [3, 2, 1]) for i in range(n_columns)]
        for i in range(n_segments):
            Segment(f"s_{i}", columns).write(empty_server.data / f"{table}_OFFLINE")
        samples = metrics(*empty_server.source)
        return [name for name, labels, _ in samples if labels["table"] == table]

    assert series_for("small", 1, 1) == series_for("large", 30, 20) != []


def test_a_bad_day_shows_in_the_recent_ratio(empty_server):
    table = empty_server.data / "t_OFFLINE"
    repeated = [Column("c", ["the same long value"] * 500)]
    for day in range(5):
        Segment(f"old_{day}", repeated, created_millis=day * DAY_MILLIS).write(table)
    distinct = [Column("c", [f"value {i}" for i in range(500)])]
    Segment("new", distinct, created_millis=30 * DAY_MILLIS).write(table)

    samples = metrics(*empty_server.source)
    [column] = cat_json("t_OFFLINE/segments/new/stats.json", *empty_server.source)["columns"]
    assert values(samples, "segstat_recent_compression_ratio") == [column["compressionRatio"]]
    assert values(samples, "segstat_compression_ratio")[0] > 5 * column["compressionRatio"]


def test_unknown_values_are_left_out(empty_server):
    path = Segment("s_0").write(empty_server.data / "t_OFFLINE")
    for name in ("columns.psf", "index_map"):
        (path / "v3" / name).unlink()

    samples = metrics(*empty_server.source)
    assert values(samples, "segstat_segments") == [1]
    assert values(samples, "segstat_segments_with_index_stats") == [0]
    assert values(samples, "segstat_index_bytes", index="forward_index") == []
    for name in ("raw_ingest_bytes", "on_disk_bytes", "compression_ratio"):
        assert values(samples, f"segstat_{name}") == []


def test_compression_off_drops_its_gauges(server):
    def names(mode):
        return {name for name, _, _ in metrics(f"--compression={mode}", *server.source)}

    assert names("full") - names("off") == {
        "segstat_raw_ingest_bytes",
        "segstat_on_disk_bytes",
        "segstat_compression_ratio",
        "segstat_recent_compression_ratio",
        "segstat_segments_with_compression_stats",
    }


def test_awkward_names_stay_text_and_stay_apart(empty_server):
    text = segstat("cat", "metrics.prom", *awkward.fill(empty_server)).stdout
    assert text.replace("\n", "").isprintable()
    tables = {labels["table"] for name, labels, _ in parse(text) if name == "segstat_index_bytes"}
    assert len(tables - {"plain"}) == len(awkward.RAW_TABLES)
    assert {'a"b\\c', "line\\x0Abreak\\x0D", "x\\xFF", "x\\x5CxFF"} < tables


def test_a_control_character_and_its_escape_are_two_series(empty_server):
    labels = {
        "a\nb\x7f": r"a\x0Ab\x7F",
        r"a\x0Ab\x7F": r"a\x5Cx0Ab\x5Cx7F",
        r"a\x41": r"a\x41",
    }
    for name in labels:
        path = Segment("s_0").write(empty_server.data / "plain_OFFLINE")
        path.parent.rename(empty_server.data / f"{name}_OFFLINE")
    samples = metrics(*empty_server.source)
    for label in labels.values():
        assert values(samples, "segstat_segments", table=label) == [1]


@pytest.mark.parametrize(("options", "writing"), [([], [1]), (["--no-state"], [])])
def test_status_gauges(server, mount, options, writing):
    samples = parse(mount(*options, *server.source).wait_idle().read("status.prom").decode())
    [heartbeat] = values(samples, "segstat_last_check_timestamp_seconds")
    assert 0 <= time.time() - heartbeat < 120
    assert values(samples, "segstat_pending_segments") == [0]
    assert values(samples, "segstat_pending_value_sizes") == [0]
    assert values(samples, "segstat_ledger_writing") == writing


def test_alert_rules_pass_their_unit_tests():
    run("promtool", "check", "rules", RULES)
    run("promtool", "test", "rules", RULES.with_name("alerts-test.yml"))


def listen(cleanup, *command):
    """Starts a Prometheus program on loopback, and returns its address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    process = subprocess.Popen([*command, f"--web.listen-address={address}"])
    cleanup.enter_context(process)
    cleanup.callback(process.kill)
    return address


def serve_files(cleanup, directory):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=directory)
    server = cleanup.enter_context(http.server.HTTPServer(("127.0.0.1", 0), handler))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    cleanup.callback(server.shutdown)
    return f"127.0.0.1:{server.server_port}"


def query(address, expression):
    url = f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
            return [float(row["value"][1]) for row in json.load(reply)["data"]["result"]]
    except OSError:
        return None


def test_prometheus_gets_the_mount_through_node_exporter_and_directly(
    server, mount, cleanup, tmp_path
):
    daemon = mount(*awkward.fill(server)).wait_idle()
    exporter = listen(
        cleanup,
        "prometheus-node-exporter",
        "--collector.disable-defaults",
        "--collector.textfile",
        f"--collector.textfile.directory={daemon.tables}",
    )
    jobs = [
        ("node", exporter, "/metrics"),
        ("direct", serve_files(cleanup, daemon.tables), "/metrics.prom"),
    ]
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(RULES)],
        "scrape_configs": [
            {"job_name": job, "metrics_path": path, "static_configs": [{"targets": [target]}]}
            for job, target, path in jobs
        ],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    address = listen(
        cleanup,
        "prometheus",
        f"--config.file={tmp_path}/prometheus.yml",
        f"--storage.tsdb.path={tmp_path}/tsdb",
    )
    ask = functools.partial(query, address)
    wait_until(lambda: ask("sum(up)") == [2], "both scrapes")

    assert ask("node_textfile_scrape_error") == [0]
    n_series = len(parse(daemon.read("metrics.prom").decode()))
    n_status = len(parse(daemon.read("status.prom").decode()))
    assert ask('count({__name__=~"segstat_.*", job="direct"})') == [n_series]
    assert ask('count({__name__=~"segstat_.*", job="node"})') == [n_series + n_status]

    dashboard = read_json(DASHBOARD)
    expressions = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    assert len(expressions) == len(dashboard["panels"])
    for expression in expressions:
        assert ask(expression.replace("$instance", exporter).replace("$table", ".*")), expression
    for variable in dashboard["templating"]["list"][1:]:
        gauge, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
        assert ask(f'{gauge}{{{label}!=""}}')

    # The rules' unit tests make up their series; these are the real ones.
    for gauge in set(re.findall(r"segstat_\w+", RULES.read_text())):
        assert ask(gauge), gauge
    wait_until(lambda: ask('ALERTS{alertname="SegstatDamage", table="plain"}'), "the alert")
    wait_until(lambda: ask("segstat:compression_coverage:ratio"), "the recording rule")

    before = ask('sum(segstat_segments{job="node"})')[0]
    Segment("late_0").write(server.data / "late_OFFLINE")
    wait_until(lambda: ask('sum(segstat_segments{job="node"})') == [before + 1], "a new table")
