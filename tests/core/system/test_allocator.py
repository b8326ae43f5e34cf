"""A training command starts again with the allocator's settings."""

import os
import subprocess
import sys

import pytest

from arcloop.system.allocator import FOR_TRAINING

OURS = FOR_TRAINING["GLIBC_TUNABLES"]
PROGRAM = """
import os, sys, types
def main():
    print(os.environ.get("GLIBC_TUNABLES"), *sys.argv[1:], sys.stdin.read(), sep="|")
sys.modules["arcloop_cli.main"] = types.SimpleNamespace(main=main)
from arcloop_cli.__main__ import start
start()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only glibc has these settings")
@pytest.mark.parametrize(
    ("arguments", "before", "after"),
    [
        (["train", "a folder"], None, OURS),
        (["--home", "here", "distil"], None, OURS),
        (["train"], "glibc.malloc.arena_max=2", "glibc.malloc.arena_max=2"),
        (["status"], None, "None"),
    ],
)
def test_only_training_gets_them_and_keeps_its_arguments_and_input(arguments, before, after):
    environment = {name: value for name, value in os.environ.items() if name not in FOR_TRAINING}
    environment |= {"GLIBC_TUNABLES": before} if before else {}
    command = [sys.executable, "-c", PROGRAM, *arguments]
    printed = subprocess.check_output(command, env=environment, input="piped", text=True)
    assert printed.strip().split("|") == [after, *arguments, "piped"]
