"""Java command lines. engines.mk says where the JDK and the jars are."""

import os
from pathlib import Path

SOURCES = Path(__file__).with_name("java")

# These programs are short-lived, so starting quickly matters more than peak speed.
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def jars(variable: str) -> str:
    """A class path of all the jars in the folder that an environment variable names."""
    return f"{os.environ[variable]}/*"


def java(class_path: str, *arguments: str) -> list[str]:
    return [f"{os.environ['JAVA_HOME']}/bin/java", *QUICK_START, "-cp", class_path, *arguments]
