"""Parses a tree's files."""

from harness.programs import read_json


def table_dirs(tables):
    return sorted(path for path in tables.iterdir() if path.is_dir())


def all_stats(tables):
    """Every parsed stats.json, by (table, segment)."""
    paths = tables.glob("*/segments/*/stats.json")
    return {(path.parts[-4], path.parts[-2]): read_json(path) for path in paths}


def parse_tsv(text):
    """A dict for each row, with its cells still escaped."""
    header, *rows = (line.split("\t") for line in text.removesuffix("\n").split("\n"))
    return [dict(zip(header, row, strict=True)) for row in rows]
