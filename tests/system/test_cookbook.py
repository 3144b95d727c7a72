"""Runs doc/cookbook.md from top to bottom in one shell, and compares what it says is printed."""

import os
import re

from harness.programs import CHECKOUT, SEGSTAT, run

COOKBOOK = (CHECKOUT / "doc/cookbook.md").read_text()
SEPARATOR = "\x1e"


def steps():
    """Each command, and the output shown. A `sh` block is one command that prints nothing."""
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", COOKBOOK):
        if language == "sh":
            yield block, ""
            continue
        for step in re.split(r"(?m)^\$ ", block)[1:]:
            command, output = re.fullmatch(r"(.*\n(?:> .*\n)*)((?s:.*))", step).groups()
            yield command.replace("\n> ", "\n"), output


def test_every_recipe_prints_what_the_cookbook_shows(tmp_path):
    commands, shown = zip(*steps(), strict=True)
    script = "set -eu\n" + "".join(f"{command}printf '{SEPARATOR}'\n" for command in commands)
    env = {"PATH": f"{SEGSTAT.parent}:{os.environ['PATH']}", "TMPDIR": str(tmp_path), "LC_ALL": "C"}
    result = run("bash", "-c", script, cwd=CHECKOUT, env=env)
    assert result.stderr == ""
    printed = result.stdout.split(SEPARATOR)[:-1]
    assert list(zip(commands, printed, strict=True)) == list(zip(commands, shown, strict=True))


def test_every_recipe_shows_some_output():
    recipes = COOKBOOK.split("\n## ")[1:]
    assert len(recipes) >= 9
    for recipe in recipes:
        assert re.search(r"(?m)^[$>] .*\n[^$>`]", recipe), recipe
