"""The man pages and bash completion keep up with the programs."""

import functools
import re

import pytest

from harness.programs import BUILD, CHECKOUT, SEGSTATFS, run, segstat, segstatfs

PAGES = sorted(path.stem for path in (CHECKOUT / "doc/man").glob("*.scd"))


@functools.cache
def render(page, width=80):
    env = {"MANWIDTH": str(width), "LC_ALL": "C.UTF-8"}
    options = ["--warnings=w", "--no-hyphenation", "--no-justification", "--local-file"]
    return run("man", *options, BUILD / "doc" / page, env=env)


def unmentioned(names, page):
    # Wide enough that no name is broken at a hyphen.
    text = render(page, width=1000).stdout
    return [name for name in names if not re.search(rf"(?<!\w){re.escape(name)}(?![\w-])", text)]


def long_options(help_text):
    options = set(re.findall(r"(?m)^ +(?:-., )?(--[\w-]+)", help_text))
    assert options
    return sorted(option for option in options if not option.startswith("--help"))


def commands():
    names = re.findall(
        r"(?m)^  (\w+) ", segstat("--help").stdout.split("Commands:")[1].split("\n\n")[0]
    )
    assert "cat" in names
    return names


@pytest.mark.parametrize("page", PAGES)
def test_a_page_renders_without_warnings(page):
    assert render(page).stderr == ""
    assert "NAME" in render(page).stdout


def test_references_name_pages_that_exist():
    texts = [segstat("--help").stdout, segstatfs("--help").stdout]
    texts += [render(page).stdout for page in PAGES]
    references = re.findall(r"(segstat\w*)\((\d)\)", "".join(texts))
    assert {".".join(reference) for reference in references} == set(PAGES)


def test_every_command_and_its_options_are_named():
    for command in commands():
        options = long_options(segstat(command, "--help").stdout)
        assert unmentioned([command, *options], "segstat.1") == []


def test_every_mount_option_is_named():
    """With or without dashes, since fstab takes the same names."""
    names = [option.removeprefix("--") for option in long_options(segstatfs("--help").stdout)]
    assert unmentioned(names, "segstatfs.1") == []


def test_every_file_of_the_tree_is_named(watched_export, server, tmp_path):
    tables = watched_export(*server.source, to=tmp_path / "export").wait_idle().tables
    names = {path.name for path in tables.rglob("[!.]*") if path.is_file()}
    assert {"stats.json", "status.json", "changes.jsonl"} <= names
    assert unmentioned(names, "segstat.5") == []


def complete(line, cwd=None):
    script = """source /usr/share/bash-completion/bash_completion
                source "$0"
                COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2))
                _segstatfs 2>/dev/null
                printf '%s\n' "${COMPREPLY[@]}" """
    words = [str(SEGSTATFS), *line.replace("=", " = ").split(" ")]
    completion = CHECKOUT / "contrib/completion/segstatfs"
    command = ["bash", "-c", script, completion, f"{SEGSTATFS} {line}", *words]
    return run(*command, cwd=cwd).stdout.split()


def test_segstatfs_completes_options_values_and_directories(server):
    offered = {option.removesuffix("=") for option in complete("--")}
    assert offered >= set(long_options(segstatfs("--help").stdout))
    assert complete("--compression=r") == ["recorded"]
    assert complete("-o data,no-s") == ["data,no-state"]
    assert complete("-f in", cwd=server.root) == ["index"]
