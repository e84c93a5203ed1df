"""The examples in README.md and docs/ work.

A page's `python` blocks run in order, in one namespace and a scratch folder. So do the `sh` blocks that have
`<!-- run -->` on the line above. A `python` block under `<!-- not run: the reason -->` is only compiled.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import flarerf as fr

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?:<!-- (run|not run: .+?) -->\n)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)
FILES_THAT_PAGES_ASSUME = {"samples.csv": "label,day,x\nC,2011-02-14,0.5\nX,2011-02-15,1.5\n"}


def run_examples(text, name):
    namespace = {"__name__": "example"}
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for block in BLOCK.finditer(text):
        mark, language, code = block.groups()
        if language == "python":
            # Blank lines in front make a traceback give the page's own line numbers.
            program = compile("\n" * text.count("\n", 0, block.start(3)) + code, name, "exec")
            if mark in (None, "run"):
                exec(program, namespace)
        elif mark == "run":
            subprocess.run(["sh", "-ec", code], env=environment, check=True)


@pytest.mark.filterwarnings("ignore:Skipping check")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    for name, content in FILES_THAT_PAGES_ASSUME.items():
        Path(name).write_text(content)
    run_examples(page.read_text("utf-8"), str(page))


def test_a_broken_example_is_noticed_unless_it_is_marked():
    with pytest.raises(ZeroDivisionError):
        run_examples("```\ntext\n```\n\n```python\nzero = 0\n```\n\n```python\n1 / zero\n```\n", "page")
    with pytest.raises(subprocess.CalledProcessError):
        run_examples("<!-- run -->\n```sh\nfalse\ntrue\n```\n", "page")
    run_examples("<!-- not run: it needs a cluster -->\n```python\n1 / 0\n```\n```sh\nfalse\n```\n", "page")


def test_every_public_name_is_documented():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in fr.__all__ if not re.search(rf"\b{name}\b", text)] == []
