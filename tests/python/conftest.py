import os
import subprocess
import sys
from pathlib import Path

import pytest

import tt_graph

ROOT = Path(__file__).parents[2]
PACKAGES = Path(tt_graph.__file__).parents[1]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def environment():
    """In which the build's command and package are found."""
    folders = [PACKAGES.parent / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    return os.environ | {"PYTHONPATH": str(PACKAGES), "PATH": os.pathsep.join(map(str, folders))}


@pytest.fixture
def command(environment, tmp_path):
    """Runs a command in the test's folder, and gives its output."""

    def run(*arguments, status=0, timeout=300, **options):
        options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True} | options
        done = subprocess.run(list(map(str, arguments)), timeout=timeout, **options)
        assert done.returncode == status, f"{done.stdout}\n{done.stderr}"
        return done.stderr if status else done.stdout

    return run


@pytest.fixture(scope="session")
def ttsim():
    """The path of a model's library. It skips the test if that is not installed."""

    def find(model):
        path = Path(os.environ.get("TT_GRAPH_TTSIM_DIR") or Path.home() / "sim", f"libttsim_{model}.so")
        if not path.exists():
            pytest.skip(f"ttsim's {model} is not installed")
        return path

    return find
