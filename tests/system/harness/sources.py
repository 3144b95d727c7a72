"""Turns data directories into the other kinds of source, and reads whole trees."""

import json

from harness.programs import parse_json, segstat

# These are not in every tree.
NEED_DATA_OR_DAEMON = {"diskUsage.json", "changes.jsonl", "status.json", "status.prom"}


def take_inventory(path, *arguments):
    path.write_bytes(segstat("inventory", *arguments, text=False).stdout)
    return path


def parse_lines(text):
    return [parse_json(line) for line in text.split("\n") if line]


def join_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def export(to, *arguments, **options):
    """Returns the `tables` directory."""
    segstat("export", "--to", to, *arguments, **options)
    return to / "tables"


def read_tree(tables, without=()):
    """Every file's bytes, and None for every directory, by relative path."""
    return {
        str(path.relative_to(tables)): None if path.is_dir() else path.read_bytes()
        for path in tables.rglob("*")
        if path.name not in without
    }
