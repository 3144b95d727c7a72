"""The benchmark runs, and measures healthy segments. Nothing here looks at a time."""

import pytest

from harness.programs import BUILD, CHECKOUT, cat_json, run


@pytest.mark.parametrize("shape", ["--tables=2", "--v1", "--distinct-columns", "--tiers"])
def test_generated_segments_are_whole_and_fully_measurable(shape, tmp_path):
    run(BUILD / "tests/bench/bench-generate", "--segments=12", shape, tmp_path)
    data = tmp_path / "index"
    assert {problem["kind"] for problem in cat_json("problems.json", data)["problems"]} <= {"drift"}
    stats = cat_json("trips_OFFLINE/compressionStats.json", data)["compressionStats"]
    assert stats["segmentsWithStats"] == stats["totalSegments"] >= 6


@pytest.mark.slow
@pytest.mark.parametrize("measurement", ["all", "wide-tables", "wide-reload"])
def test_the_driver_prints_its_table(measurement, fuse):
    command = [CHECKOUT / "tests/bench/run", f"--build={BUILD}", "--quick", measurement]
    *table, _, verdict = run(*command, timeout=900).stdout.splitlines()
    assert len(table) > 2
    assert {line.count("|") for line in table} == {9}
    assert verdict.endswith("targets met")
