"""nginx serving static files: the yardstick for sending bytes."""

import getpass
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.process import free_port, wait_for

CONFIGURATION = """
daemon off;
user {user};
worker_processes auto;
pid nginx.pid;
events {{}}
http {{
  access_log off;
  sendfile {sendfile};
  keepalive_requests 100000000;
  open_file_cache max=10000;
  default_type application/json;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  server {{ listen 127.0.0.1:{port} reuseport; root {root}; }}
}}
"""


@contextmanager
def serve(root: Path, sendfile: str) -> Iterator[tuple[str, int]]:
    """Gives the URL and the process id."""
    home = root.with_name(f"{root.name}-nginx-{sendfile}")
    home.mkdir()
    port = free_port()
    settings = {"user": getpass.getuser(), "sendfile": sendfile, "port": port, "root": root}
    (home / "nginx.conf").write_text(CONFIGURATION.format(**settings))
    process = subprocess.Popen(["nginx", "-p", str(home), "-c", "nginx.conf", "-e", "error.log"])
    try:
        wait_for((home / "nginx.pid").exists, "nginx")
        yield f"http://127.0.0.1:{port}", process.pid
    finally:
        process.terminate()
        process.wait()
