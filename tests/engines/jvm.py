"""Runs Java. engines.mk says where the JDK and the jars are."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

SOURCES = Path(__file__).with_name("java")

# These programs are short-lived, so starting quickly matters more than peak speed.
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def jars(variable: str) -> str:
    """A class path of all the jars in the folder that an environment variable names."""
    return f"{os.environ[variable]}/*"


def java(class_path: str, *arguments: str) -> list[str]:
    return [f"{os.environ['JAVA_HOME']}/bin/java", *QUICK_START, "-cp", class_path, *arguments]


@contextmanager
def conversation(class_path: str, source: str, *options: str) -> Iterator[Callable[[Any], Any]]:
    """Starts a program from java/ that answers each line of JSON with one of its own."""
    command = java(class_path, "-Dstdout.encoding=UTF-8", *options, str(SOURCES / source))
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8") as process:

        def ask(question: Any) -> Any:
            print(json.dumps(question), file=process.stdin, flush=True)
            answer = process.stdout.readline()
            assert answer, f"{source} ended when given {json.dumps(question)}"
            return json.loads(answer)

        try:
            yield ask
        finally:
            process.kill()
