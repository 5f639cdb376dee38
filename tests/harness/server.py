"""A Sluice process."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path
from typing import Any, Self

import yaml

from harness.client import Client
from harness.process import REPOSITORY, isolated_environment, wait_for

BINARY = os.environ.get("SLUICE_BINARY", str(REPOSITORY / "build/release/bin/sluice"))
ANY_PORT = ["--listen", "127.0.0.1:0", "--management-listen", "127.0.0.1:0"]


def json_lines(path: Path) -> list[dict[str, Any]]:
    """The whole lines of a file that is still being written."""
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]]


class Sluice:
    """Keeps its state, configuration and output in `folder`. Use it in a with block."""

    def __init__(
        self, folder: Path, config: dict[str, Any] | None = None, env: dict[str, str] | None = None
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.data = folder / "data"
        self.warehouse = self.data / "warehouse"
        self.log_file = folder / "log.jsonl"
        self.output_file = folder / "output.txt"
        self.config = config or {}
        self.env = env or {}

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        if self.process.returncode is None:
            self.stop()

    def start(self, *launcher: str) -> Self:
        config_file = self.folder / "sluice.yaml"
        config_file.write_text(yaml.safe_dump(self.config))
        options = ["--config", str(config_file), "--data-dir", str(self.data), *ANY_PORT]
        with self.log_file.open("w") as log, self.output_file.open("w") as output:
            self.process = subprocess.Popen(
                [*launcher, BINARY, "serve", *options],
                stdout=output,
                stderr=log,
                env=isolated_environment(**self.env),
            )
        listening = wait_for(self._listening, "Sluice to listen")
        self.address: str = listening["address"]
        self.url = f"http://{self.address}"
        self.management_url = f"http://{listening['management']}"
        return self

    def _listening(self) -> dict[str, Any] | None:
        if self.process.poll() is not None:
            raise RuntimeError(f"Sluice did not start: {self.log_file.read_text()}")
        return next((line for line in self.log() if line["message"] == "listening"), None)

    def stop(self) -> None:
        self.process.send_signal(signal.SIGTERM)
        if self.process.wait(60) != 0:
            raise RuntimeError(f"Sluice did not stop cleanly: {self.log_file.read_text()[-8000:]}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def root(self) -> Client:
        credentials = json.loads((self.data / "root-credentials.json").read_text())
        return Client(self.url, "root", credentials["client_id"], credentials["client_secret"])

    def log(self) -> list[dict[str, Any]]:
        return json_lines(self.log_file)

    def audit(self) -> list[dict[str, Any]]:
        """The audit trail, with the records of every request answered so far."""
        marker = f"marker-{time.time_ns()}"
        self.root().request("GET", "/api/catalog/v1/config", headers={"X-Request-Id": marker})
        trail = self.data / "audit.jsonl"
        wait_for(lambda: marker.encode() in trail.read_bytes(), "the audit trail")
        return json_lines(trail)
