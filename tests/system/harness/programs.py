"""Finds the programs under test, runs commands, and waits for conditions."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("SEGSTAT_BUILD", CHECKOUT / "build")).resolve()
SEGSTAT = BUILD / "src/cli/segstat"
SEGSTATFS = BUILD / "src/fuse/segstatfs"

# Only a failing test waits this long, so it can suit a sanitizer build on a busy machine.
DEADLINE_SECONDS = 60

_SANITIZER_REPORT = re.compile(rb"(ERROR|WARNING|FATAL): \w+Sanitizer|:\d+: runtime error: ")


def is_sanitized():
    """Whether the build has a sanitizer, which rules out caps on address space."""
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    return any(o["name"] == "b_sanitize" and o["value"] != "none" for o in options)


def sanitizer_environment(log_dir):
    """Sends reports to files, where even those of a detached daemon can be found."""
    options = f"log_path={log_dir}/report:exitcode=99"
    return {
        "ASAN_OPTIONS": options,
        "UBSAN_OPTIONS": f"{options}:halt_on_error=1:print_stacktrace=1",
        "TSAN_OPTIONS": f"{options}:atexit_sleep_ms=0",
        "G_DEBUG": "fatal-criticals",
        "G_SLICE": "always-malloc",
    }


def assert_no_sanitizer_report(stderr):
    """GCC's UBSan ignores log_path when it runs beside ASan, so stderr is checked too."""
    raw = os.fsencode(stderr or b"")
    assert not _SANITIZER_REPORT.search(raw), raw.decode(errors="replace")


def run(*command, status=0, text=True, env=None, timeout=DEADLINE_SECONDS, **options):
    """Runs a command, captures its output and asserts its exit status (any, if None).

    `env` adds to the environment. Other options are those of subprocess.run.
    """
    if text:
        options.update(encoding="utf-8", errors="surrogateescape")
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    result = subprocess.run(command, env=os.environ | (env or {}), timeout=timeout, **options)
    assert_no_sanitizer_report(result.stderr)
    if status is not None:
        assert result.returncode == status, (
            f"{command} exited with {result.returncode}\n{result.stdout}\n{result.stderr}"
        )
    return result


def segstat(*arguments, **options):
    return run(SEGSTAT, *arguments, **options)


def segstatfs(*arguments, **options):
    return run(SEGSTATFS, *arguments, **options)


def strace(log, *options):
    """A prefix for a command. LeakSanitizer cannot work in a process that is traced."""
    return ["strace", "-f", "-o", log, "-E", "ASAN_OPTIONS=detect_leaks=0", *options]


def freeze(process):
    """Sends SIGSTOP, and returns once every thread has stopped."""
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)


def is_running(pid):
    """False once it has called exit(), even while the kernel keeps a thread of it waiting."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def parse_json(data):
    """Stricter than json.loads: refuses invalid UTF-8, NaN, Infinity and repeated keys."""

    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    def unique(pairs):
        members = dict(pairs)
        assert len(members) == len(pairs), f"repeated key among {[key for key, _ in pairs]}"
        return members

    text = os.fsencode(data).decode("utf-8")
    return json.loads(text, parse_constant=refuse, object_pairs_hook=unique)


def read_json(path):
    return parse_json(Path(path).read_bytes())


def cat_json(path, *arguments):
    """`segstat cat PATH ARGUMENTS...`, parsed."""
    return parse_json(segstat("cat", path, *arguments).stdout)


def inventory(*arguments):
    """Each segment's stats.json, by name, from one `segstat inventory ARGUMENTS...`."""
    rows = map(parse_json, segstat("inventory", *arguments).stdout.splitlines()[1:-1])
    return {row["segmentName"]: row for row in rows}


def wait_until(predicate, what=None, timeout=DEADLINE_SECONDS):
    """Returns the first true result of predicate(). A missing file counts as "not yet"."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            if result := predicate():
                return result
        except FileNotFoundError as error:
            result = error
        assert time.monotonic() < deadline, (
            f"waited {timeout} s for {what or predicate}; last saw {result!r}"
        )
        time.sleep(0.01)
