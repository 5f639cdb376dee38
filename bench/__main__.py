"""Runs the scenarios named as arguments, or all of them."""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import reads, use, writes
from harness.process import REPOSITORY

SCENARIOS: dict[str, Callable[[Path], None]] = {
    "start": use.start_up,
    "load-small": partial(reads.warm_loads, snapshots=0),
    "load-large": partial(reads.warm_loads, snapshots=320),
    "commit": writes.many_tables,
    "history": writes.long_history,
    "list": reads.listing_pages,
    "pyiceberg": use.through_pyiceberg,
}

if unknown := set(sys.argv[1:]) - set(SCENARIOS):
    raise SystemExit(f"unknown: {', '.join(unknown)}; the scenarios are {', '.join(SCENARIOS)}")
for name in sys.argv[1:] or SCENARIOS:
    # Beside the build, since the system's temporary folder may be in memory.
    with tempfile.TemporaryDirectory(dir=REPOSITORY / "build") as folder:
        SCENARIOS[name](Path(folder))
    os.sync()
