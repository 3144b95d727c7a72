"""Working out value sizes, which bench-value-sizes measures in memory."""

from benchmark.bench import Bench
from benchmark.results import Row, Rows, megabytes
from benchmark.timing import output_of


def value_sizes(bench: Bench) -> Rows:
    """summing dictionary-encoded values at each bit width, and sizing LZ4 chunks"""
    prefixes = ["ids/04", "lz4/repeated"] if bench.quick else [""]
    output = "".join(output_of(bench.helper("bench-value-sizes"), prefix) for prefix in prefixes)
    for line in output.splitlines():
        name, *figures = line.split("\t")
        kind, case = name.split("/")
        ours, baseline = map(float, figures)
        if kind == "ids":
            yield Row(f"Value sizes, {case} ids", None, ours, "one id at a time", baseline, 0.5)
        elif kind == "lz4":
            yield Row(f"Value sizes, LZ4, {case}", None, ours, "liblz4", baseline, 1.1)
        else:
            large, small = 1024 * ours, 1024 * baseline
            yield Row(
                f"Value sizes, memory, {case}",
                None,
                large,
                "the small index",
                small,
                1.5,
                megabytes,
            )
