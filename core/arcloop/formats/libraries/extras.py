"""Importing a library that only some users install."""

import importlib
import shlex
import sys
from typing import Any

from arcloop.problems.files import Files

_EXTRAS = {"spacy": ("spacy", "A .spacy file"), "pyarrow": ("parquet", "A .parquet file")}


def library(module: str) -> Any:
    """The module. If it is missing, the error gives the command that installs it beside this Arcloop."""
    package = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ImportError as error:
        extra, format_name = _EXTRAS[package]
        command = f"{shlex.quote(sys.executable)} -m pip install {package} (Arcloop's extra `{extra}`)"
        raise Files.NEEDS_EXTRA.error(format=format_name, package=package, command=command) from error
