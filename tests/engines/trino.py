"""A one-node Trino with only its Iceberg connector."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import requests

from engines.jvm import QUICK_START
from harness.process import free_port, wait_for


def write_properties(file: Path, properties: dict[str, object]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))


def query(url: str, statement: str) -> list[list]:
    headers = {"X-Trino-User": "test", "X-Trino-Catalog": "lake", "X-Trino-Schema": "db"}
    page = requests.post(f"{url}/v1/statement", statement, headers=headers, timeout=60).json()
    rows = page.get("data", [])
    while "nextUri" in page:
        page = requests.get(page["nextUri"], headers=headers, timeout=60).json()
        rows += page.get("data", [])
    assert "error" not in page, page["error"]
    return rows


@contextmanager
def local_trino(folder: Path, lake: dict[str, object]) -> Iterator[Callable[[str], list[list]]]:
    """Yields a function that runs SQL in the catalog whose properties are `lake`."""
    prefix = Path(os.environ["TRINO_ENV"])
    home = prefix / "opt/trino-server"
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    write_properties(folder / "etc/catalog/lake.properties", lake)
    write_properties(
        folder / "etc/config.properties",
        {
            "node.environment": "test",
            "node.bind-ip": "127.0.0.1",
            "node.internal-address": "127.0.0.1",
            "http-server.http.port": port,
            "discovery.uri": url,
            "query.max-run-time": "2m",
            "web-ui.enabled": "false",
        },
    )
    (folder / "plugin").mkdir()
    (folder / "plugin/iceberg").symlink_to(home / "plugin/iceberg")
    options = [*QUICK_START, "-Xmx2g", "-Dconfig=etc/config.properties", "-cp", f"{home}/lib/*"]
    command = [prefix / "lib/jvm/bin/java", *options, "io.trino.server.TrinoServer"]
    log_file = folder / "log.txt"

    def has_started() -> bool:
        assert process.poll() is None, log_file.read_text()[-8000:]
        return "SERVER STARTED" in log_file.read_text()

    with (
        log_file.open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            wait_for(has_started, "Trino", 180)
            yield lambda statement: query(url, statement)
        finally:
            process.kill()
