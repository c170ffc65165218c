import json
import subprocess
import sys

import pytest

import derive
from derive.cli import main
from tests import strd

CLEAN = "tests/cases/files/clean.csv"
LINE = "price = a*size + b"


@pytest.fixture
def run(capsys):
    def call(*arguments):
        code = main([*map(str, arguments)])
        return code, *capsys.readouterr()

    return call


@pytest.fixture
def decay(tmp_path):
    rows = [f"{x},{5 * 0.5**x + 1}" for x in range(10)]
    (tmp_path / "decay.csv").write_text("\n".join(["x,y", *rows]))
    return tmp_path / "decay.csv"


@pytest.mark.parametrize(
    ("formula", "code", "words"),
    [
        ("a0 + a1*log(x1) + a2*sqrt(x2)", 0, "Linear in a0, a1 and a2"),
        ("-a*x+b", 0, "Linear in a and b"),
        ("a*x^b", 1, "exponent"),
        ("sin(a1 x)", 1, "a1"),
        ("a*sinn(x)", 2, "^^^^"),
        ("", 2, "empty"),
    ],
)
def test_check_gives_the_verdict_and_its_exit_code(run, formula, code, words):
    given, out, err = run("check", formula)
    assert given == code
    assert words in (err if code == 2 else out)


def test_roles_can_be_given(run):
    assert run("check", "a*x^b", "--variables", "x,b")[0] == 0


def test_check_imports_no_numerical_library():
    code = "import sys, derive.cli; derive.cli.main(['check', 'a*x^b']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sympy" in loaded
    assert not {"numpy", "pandas", "scipy", "matplotlib", "streamlit"} & {*loaded}


def test_explain_prints_and_saves_the_librarys_steps(run, tmp_path):
    lesson = derive.explain("ax+b", lang="fr", cost="sum")
    assert run("explain", "ax+b", "--lang", "fr", "--cost", "sum")[1] == lesson.to_markdown()
    run("--lang", "fr", "explain", "ax+b", "--cost", "sum", "-o", tmp_path / "line.tex")
    assert (tmp_path / "line.tex").read_text() == lesson.to_latex()


@pytest.mark.parametrize(("solver", "digits"), [("normal", 13), ("gd", 5)])
@pytest.mark.parametrize("name", ["Norris", "Pontius", "Longley"])
def test_fit_gives_the_certified_parameters(run, name, solver, digits):
    known = strd.load(name)
    code, out, _ = run("fit", known.formula, strd.path(f"{name}.csv"), "--json", "--solver", solver)
    result = json.loads(out)
    assert (code, result["status"], result["n"]) == (0, "converged", len(known.data["y"]))
    for parameter, value in known.params.items():
        assert strd.digits(result["params"][parameter], value) >= digits
        assert strd.digits(result["stderr"][parameter], known.stderr[parameter]) >= 5
    assert strd.digits(result["rss"], known.rss) >= 5


def test_columns_can_be_picked(run):
    out = run("fit", "y = a x + b", CLEAN, "--x", "size", "--y", "price", "--json")[1]
    assert json.loads(out)["params"] == pytest.approx({"a": 2170.9292069632, "b": 27096.086034828})


def test_a_rejected_model_is_fitted_only_on_request(run, decay):
    code, out, err = run("fit", "a*b^x + c", decay)
    assert (code, out) == (1, "")
    assert "--solver lm" in err
    limits = "--fix", "c=1", "--bound", "b=0:", "--start", "a=4"
    out = run("fit", "a*b^x + c", decay, "--solver", "lm", "--json", *limits)[1]
    assert json.loads(out)["params"] == pytest.approx({"a": 5, "b": 0.5, "c": 1})


def test_json_holds_no_nan(run, decay):
    diverging = "--solver", "gd", "--learning-rate", "1e9"
    for arguments, status in [(["(a + b)*x"], "converged"), (["a*x", *diverging], "diverged")]:
        out = run("fit", *arguments, decay, "--json")[1]
        assert json.loads(out, parse_constant=pytest.fail)["status"] == status


def test_an_ambiguous_file_names_the_flags_that_settle_it(run, tmp_path):
    path = tmp_path / "data.txt"
    path.write_text("x\ty\n1\t1,234\n2\t2,468\n")
    code, _, err = run("fit", "a*x", path)
    assert code == 2
    assert '--decimal ","' in err
    out = run("fit", "a*x", path, "--decimal", ",", "--json")[1]
    assert json.loads(out)["params"] == pytest.approx({"a": 1.234})


@pytest.mark.parametrize(
    ("ending", "start"),
    [
        ("md", b"# "),
        ("tex", b"\\documentclass"),
        ("py", b"import"),
        ("png", b"\x89PNG"),
        ("svg", b"<"),
    ],
)
def test_fit_writes_each_kind_of_file(run, tmp_path, ending, start):
    assert run("fit", LINE, CLEAN, "-o", tmp_path / f"out.{ending}")[0] == 0
    assert (tmp_path / f"out.{ending}").read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.csv"], "absent.csv"),
        ([CLEAN, "-o", "out.pdf"], ".tex"),
        ([CLEAN, "-o", "absent/out.md"], "cannot be written"),
        ([CLEAN, "--learning-rate", "0.1"], "--solver gd"),
        ([CLEAN, "--solver", "gd", "--learning-rate", "-1"], "learning_rate"),
        ([CLEAN, "--fix", "z=1"], "no parameter"),
        ([CLEAN, "--cost", "huber"], "half_mean"),
    ],
)
def test_bad_input_is_one_sentence(run, arguments, words):
    code, _, err = run("fit", LINE, *arguments)
    assert code == 2
    assert words in err


def test_a_reader_that_stops_early_causes_no_traceback():
    command = [sys.executable, "-c", "from derive.cli import main; main()", "explain", "a*x + b"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
