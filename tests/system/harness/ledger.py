"""What the tests of the ledger share."""

import contextlib
import sqlite3

from harness.mounting import TABLE
from harness.programs import inventory


@contextlib.contextmanager
def database(state):
    with contextlib.closing(sqlite3.connect(state / "ledger.db", isolation_level=None)) as db:
        yield db


def wait_served(daemon, replicas):
    daemon.wait_for(lambda: [r.assert_true(daemon.stats(TABLE, r.name)) for r in replicas])


def assert_remembered(replicas, *options):
    seen = inventory(*options, *replicas[0].server.source)
    for replica in replicas:
        replica.assert_true(seen[replica.name])


def wait_for_ledger(daemon, state):
    daemon.wait_until(
        lambda: daemon.status("ledger")["state"] == state, f"a ledger that is {state}"
    )
    return daemon.status("ledger")
