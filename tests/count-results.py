"""Prints how many tests of a JUnit XML file passed, failed and were skipped."""

import sys
from collections import Counter
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    notes = {child.tag for child in case}
    if notes & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in notes else "passed"


counts = Counter(map(outcome, ElementTree.parse(sys.argv[1]).iter("testcase")))
print(counts["passed"], counts["failed"], counts["skipped"])
