"""contrib/pinot keeps in step with `inventory --rows`. SQLite stands in for Pinot's SQL engine."""

import contextlib
import sqlite3

from harness.programs import CHECKOUT, cat_json, parse_json, read_json, segstat

CONTRIB = CHECKOUT / "contrib/pinot"


def test_the_schema_fits_the_rows_and_the_queries_find_them(sample):
    schema = read_json(CONTRIB / "schema.json")
    fields = [spec["name"] for spec in schema["dimensionFieldSpecs"] + schema["metricFieldSpecs"]]
    rows = [*map(parse_json, segstat("inventory", "--rows", *sample.sources).stdout.splitlines())]
    assert {frozenset(row) for row in rows} == {frozenset(fields)}

    queries = (CONTRIB / "queries.sql").read_text().replace("DISTINCTCOUNT(", "COUNT(DISTINCT ")
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE segstat ({', '.join(f'[{name}]' for name in fields)})")
        places = ", ".join(f":{name}" for name in fields)
        database.executemany(f"INSERT INTO segstat VALUES ({places})", rows)
        *answers, unknown = [database.execute(q).fetchall() for q in queries.split(";\n\n")]

    assert all(answers)
    assert unknown == []
    total = cat_json("summary.json", *sample.sources)["allReplicasSizeInBytes"]
    assert sum(row[2] for row in answers[0]) == sum(row[1] for row in answers[1]) == total
