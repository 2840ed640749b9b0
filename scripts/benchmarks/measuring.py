"""Timing whole processes, and printing tables."""

import json
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

ENTROKNN = Path(sys.executable).with_name("entroknn")


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak over all its processes, with shared pages counted once


def measure(*command, repeats=1):
    """The fastest of some runs."""
    return min(_measure_once(list(map(str, command))) for _ in range(repeats))


def _measure_once(command):
    started, peak, done = time.perf_counter(), 0, threading.Event()
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    def watch():
        nonlocal peak
        while not done.wait(0.5):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_full_info().pss for each in family))

    threading.Thread(target=watch, daemon=True).start()
    _, errors = process.communicate()
    seconds = time.perf_counter() - started
    done.set()
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{errors}")
    return Cost(seconds, peak / 1e6)


def entroknn(*arguments, repeats=1):
    return measure(ENTROKNN, *arguments, repeats=repeats)


def ask(*arguments):
    """A command's answer to --json."""
    command = [ENTROKNN, *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def table(header, rows):
    """Print Markdown, a row as soon as it is known. Return the rows."""
    print(f"\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    printed = []
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)
        printed.append(row)
    return printed


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
