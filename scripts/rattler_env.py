"""Creates a conda-forge environment on a machine that has no conda: PREFIX SPEC..."""

import asyncio
import os
import sys

from rattler import MatchSpec, VirtualPackage, install, solve


async def create(prefix: str, specs: list[str]) -> None:
    print("Solving...", flush=True)
    wanted = [MatchSpec(spec, strict=False) for spec in specs]
    records = await solve(["conda-forge"], wanted, virtual_packages=VirtualPackage.detect())
    print(f"Downloading and linking {len(records)} packages...", flush=True)
    await install(records, prefix, show_progress=True)


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1], sys.argv[2:]))
    # The native runtime's threads can crash while the interpreter shuts down.
    sys.stdout.flush()
    os._exit(0)
