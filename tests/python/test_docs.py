"""Runs the fenced blocks of the README and the manual. A page's blocks run in order, in one folder that has examples/.

A word after the language names a file, to which the block is saved first; the word `not-run` skips the block.
  sh, console  is run by bash; of the latter, the lines that start with "$ "
  python       is run in the page's own interpreter
  json, xml    must parse, and if it is a graph, must pass `tt-graph check`
  c            with a main, is compiled against the library and run
"""

import json
import multiprocessing
import re
import shutil
import sys
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import pytest

import tt_graph

ROOT = Path(__file__).parents[2]
BUILD = Path(tt_graph.__file__).parents[2]
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"^ *```(sh|bash|console|python|json|xml|c)\b *(\S*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
REACHES_OUT = re.compile(r"\b(mpirun|mpiexec|srun|ssh|scp|curl|wget)\b")
SETS_UP = re.compile(r"^(\w+=\S* )*(\./dev|\.ci/run|build/|cmake|git|pip|sudo)", re.MULTILINE)


@pytest.fixture
def python(tmp_path, monkeypatch):
    """Leaving the pool ends its process, so a block that hangs fails rather than holds up the tests."""
    monkeypatch.chdir(tmp_path)
    with multiprocessing.get_context("spawn").Pool(1) as process:
        yield process


def run_block(language, text, command, python):
    if language == "console":
        text = "\n".join(line[2:] for line in text.splitlines() if line.startswith("$ "))
    if language in ("sh", "bash", "console"):
        if REACHES_OUT.search(text):
            pytest.skip("it could reach other hosts")
        if SETS_UP.search(text):
            pytest.skip("it builds, tests or installs, as the other steps of .ci/run do")
        command("bash", "-euo", "pipefail", "-c", text)
    elif language == "python":
        python.apply_async(exec, (f"import __main__; exec({text!r}, vars(__main__))", {})).get(timeout=300)
    elif language == "c":
        if "main(" not in text:
            pytest.skip("it is not a whole program")
        flags = [f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-ltt-graph"]
        command("cc", "-Wall", "-Werror", "-x", "c", "-", "-o", "snippet", *flags, input=text)
        command("./snippet")
    elif ElementTree.fromstring(text).tag == "graph" if language == "xml" else "outputs" in json.loads(text):
        command("tt-graph", "check", "-", input=text)


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_snippets_run(page, command, ttsim, python, subtests, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    source = page.read_text()
    for block in BLOCK.finditer(source):
        language, word, text = block[1], block[2], textwrap.dedent(block[3])
        with subtests.test(f"line {source.count(chr(10), 0, block.start()) + 1}"):
            if word == "not-run":
                pytest.skip("the page says so")
            if "ttsim" in text:
                ttsim("wh_x2")
            if word:
                Path(word).write_text(text)
            run_block(language, text, command, python)


def test_gpt2s_mlp_matches_numpy(command):
    hub = pytest.importorskip("huggingface_hub")
    try:
        weights = hub.hf_hub_download("openai-community/gpt2", "model.safetensors")
    except OSError as error:
        pytest.skip(f"the weights cannot be fetched: {error}")
    assert "relative error" in command(sys.executable, ROOT / "examples/gpt2_mlp.py", weights)
