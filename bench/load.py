"""Driving a server with wrk, and measuring the CPU that it spends."""

import json
import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Request:
    path: str
    token: str
    body: str = ""  # makes it a POST; each @N@ becomes a number that no earlier request had


@dataclass(frozen=True)
class Result:
    per_second: float
    p99_ms: float
    cpu_us: float  # of the server, for each request
    response_bytes: float


def cpu_seconds(pid: int) -> float:
    """User and system time of a process and its children."""
    ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[11:13]))
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return ticks / os.sysconf("SC_CLK_TCK") + sum(cpu_seconds(int(child)) for child in children)


def drive(
    url: str, pid: int, requests: Sequence[Request], seconds: int, connections: int = 32
) -> Result:
    """Sends `requests` round and round. Any failure ends the benchmark."""
    with tempfile.NamedTemporaryFile("w") as listing:
        listing.writelines(f"{r.path}\t{r.token}\t{r.body}\n" for r in requests)
        listing.flush()
        script = Path(__file__).with_name("requests.lua")
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", f"-s{script}"]
        before = cpu_seconds(pid)
        output = subprocess.check_output(["wrk", *options, url, "--", listing.name], text=True)
        spent = cpu_seconds(pid) - before
    summary = json.loads(output.splitlines()[-1])
    if summary["errors"]:
        raise SystemExit(f"{summary['errors']} requests to {requests[0].path} failed")
    count = summary["requests"]
    return Result(
        per_second=count / summary["microseconds"] * 1e6,
        p99_ms=summary["p99"] / 1000,
        cpu_us=spent / count * 1e6,
        response_bytes=summary["bytes"] / count,
    )


def medians(rounds: int, *measurements: Callable[[], Result]) -> list[Result]:
    """Takes turns among the measurements, so that a slow spell of the machine falls on all."""

    def settled(measure: Callable[[], Result]) -> Result:
        os.sync()  # so that none pays for the writes of the one before
        return measure()

    taken = [[settled(measure) for measure in measurements] for _ in range(rounds)]
    return [
        Result(*map(statistics.median, zip(*(vars(r).values() for r in results), strict=True)))
        for results in zip(*taken, strict=True)
    ]
