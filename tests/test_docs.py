"""Every example in the manual runs, and every link in it leads somewhere."""

import doctest
import pkgutil
import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import nbclient
import nbformat
import pytest

import derive
import solvers
from derive.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [line for line in lines if re.match(r"derive (?!app)", line)]


@pytest.fixture
def in_a_folder_with_houses(tmp_path, monkeypatch):
    shutil.copy(ROOT / "tests/cases/files/clean.csv", tmp_path / "houses.csv")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("in_a_folder_with_houses")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run_and_print_what_they_say(page):
    """A line `print(...)  # text` promises that its output starts with that text."""
    source, printed = "\n".join(blocks(page, "python")), []
    record = {"print": lambda *values: printed.append(" ".join(map(str, values)))}
    exec(compile(source, page.name, "exec"), record)  # noqa: S102
    for promise in re.findall(r"^print\(.*\) +# (.*)", source, re.MULTILINE):
        pattern = ".*".join(map(re.escape, promise.split("…")))
        assert any(re.match(pattern, line, re.DOTALL) for line in printed), (promise, printed)


@pytest.mark.usefixtures("in_a_folder_with_houses")
@pytest.mark.parametrize("line", [line for page in PAGES for line in commands(page)])
def test_commands_run(line):
    promised = re.search(r"# exit (\d)", line)
    assert main(shlex.split(line, comments=True)[1:]) == (int(promised[1]) if promised else 0)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+)[^)]*\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("package", [derive, solvers], ids=lambda package: package.__name__)
def test_docstring_examples_run(package):
    names = [name for _, name, _ in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")]
    results = {name: doctest.testmod(import_module(name)) for name in names}
    assert sum(result.attempted for result in results.values())
    assert [name for name, result in results.items() if result.failed] == []


def test_the_notebook_runs_and_typesets(tmp_path):
    notebook = nbformat.read(ROOT / "docs/tour.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path)
    shown = [
        out.data for cell in notebook.cells for out in cell.get("outputs", []) if "data" in out
    ]
    assert sum("text/latex" in data or "text/markdown" in data for data in shown) >= 4
    assert any("image/png" in data for data in shown)
