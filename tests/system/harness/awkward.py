"""A server whose names would mean something to a browser, a terminal or a Prometheus parser."""

import os

from harness.segments import Column, Segment

COLUMN = '<img/src="x">&amp;'
TIER = '</style>"\\n\n\x1b]0;title\x07'
SERVER = "</title><script>\x1b[2J"
RAW_TABLES = [
    'a"b\\c',
    "<script>alert(1)<script>",
    "line\nbreak\r",
    "\x1b[31mred\u202e",
    "数据表数据表数据表数据表数据表数据表数据表数据表数据表数据表",
    # These four would be one label if bad bytes were replaced, or escapes were not escaped.
    os.fsdecode(b"x\xff"),
    os.fsdecode(b"x\xfe"),
    "x\\xFF",
    "x\ufffd",
]


def fill(server):
    """Returns the arguments that name it to a command."""
    columns = [Column(COLUMN, ["a", "bb", "ccc"]), Column("id", [3, 2, 1])]
    for table in RAW_TABLES:
        segment = Segment("s_0", columns)
        path = segment.write(server.data / "plain_OFFLINE")
        path.parent.rename(server.data / f"{table}_OFFLINE")
    damaged = Segment("<b>\x1b[5m", columns).write(server.data / "plain_OFFLINE")
    (damaged / "v3/metadata.properties").write_text("segment.total.docs = \\uZZZZ\n")
    os.utime(damaged / "v3/metadata.properties", (0, 0))
    return [f"--server={SERVER}", f"--default-tier={TIER}", *server.source]
