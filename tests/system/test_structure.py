"""The calls between the files of src run one way, as doc/architecture.md says."""

import graphlib
import json
import re
from pathlib import Path

import pytest

from harness.programs import BUILD, CHECKOUT, run


@pytest.fixture(scope="module")
def calls():
    """For each source file, the other files whose functions or data it uses."""
    defined, used = {}, {}
    for command in json.loads((BUILD / "compile_commands.json").read_text()):
        source = (Path(command["directory"]) / command["file"]).resolve()
        if source.is_relative_to(CHECKOUT / "src"):
            symbols = run("nm", "--extern-only", "--portability", BUILD / command["output"]).stdout
            for name, kind, *_ in map(str.split, symbols.splitlines()):
                if kind == "U":
                    used.setdefault(source, set()).add(name)
                else:
                    defined[name] = source
    return {file: {defined[n] for n in names if n in defined} for file, names in used.items()}


def test_no_files_call_each_other_in_a_circle(calls):
    assert len(list(graphlib.TopologicalSorter(calls).static_order())) > 100


def test_a_layer_uses_only_the_layers_above_it_in_the_table(calls):
    page = (CHECKOUT / "doc/architecture.md").read_text()
    layers = re.findall(r"^\| `([a-z]+)` \|", page, re.MULTILINE)
    assert set(layers) == {path.name for path in (CHECKOUT / "src").iterdir() if path.is_dir()}
    for file, others in calls.items():
        for other in others:
            assert layers.index(other.parent.name) <= layers.index(file.parent.name), (file, other)
