"""The adapter without its package. tests/system/test_installs.py has the real one."""

import importlib
import sys

import pytest


def test_without_the_package_the_release_to_install_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "label_studio_ml", None)
    with pytest.raises(ImportError, match=r"needs label-studio-ml 1\.0\.9"):
        importlib.import_module("arcloop_backend.adapter")
