"""What the disk can do by itself."""

import multiprocessing
import os
import tempfile
import time
from pathlib import Path

from bench.load import Result


def write_files(
    folder: Path, size: int, sync_folder: bool, start: float, seconds: float
) -> list[float]:
    """The time that each new file took to be written and synced."""
    content = os.urandom(size)
    own = tempfile.mkdtemp(dir=folder)
    own_descriptor = os.open(own, os.O_RDONLY)
    time.sleep(max(0, start - time.monotonic()))
    taken: list[float] = []
    while (began := time.monotonic()) < start + seconds:
        descriptor = os.open(f"{own}/{len(taken)}", os.O_WRONLY | os.O_CREAT)
        os.write(descriptor, content)
        os.fsync(descriptor)
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)  # as Sluice does
        os.close(descriptor)
        if sync_folder:
            os.fsync(own_descriptor)
        taken.append(time.monotonic() - began)
    return taken


def durable_writes(
    folder: Path, size: int, writers: int, seconds: float, sync_folder: bool = False
) -> Result:
    """Each writer is a process with a folder of its own."""
    with multiprocessing.get_context("fork").Pool(writers) as pool:
        job = (folder, size, sync_folder, time.monotonic() + 0.3, seconds)
        taken = sorted(t for times in pool.starmap(write_files, [job] * writers, 1) for t in times)
    return Result(len(taken) / seconds, taken[len(taken) * 99 // 100] * 1000, 0, size)
