"""The product as users install it, away from the checkout."""

import json
import os
import site
import subprocess
import sys
import tomllib
import venv
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.browser import driver

ROOT = driver.ROOT


def _wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "-w", "-o", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module", params=["wheel", "git"])
def command(request, tmp_path_factory):
    """`derive` in an environment of its own, which borrows only the dependencies from this one."""
    folder = tmp_path_factory.mktemp(request.param)
    venv.create(folder / "env")
    scripts = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
    source = _wheel(folder) if request.param == "wheel" else f"git+{ROOT.as_uri()}"
    pip = [sys.executable, "-m", "pip", "--python", scripts / "python"]
    subprocess.run([*pip, "install", "--quiet", "--no-deps", source], check=True)
    packages = next((folder / "env").rglob("site-packages"))
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    return scripts / "derive"


def test_fit_runs(command, tmp_path):
    (tmp_path / "data.csv").write_text("x,y\n1,5\n2,8\n3,11\n")
    out = subprocess.check_output([command, "fit", "ax+b", "data.csv", "--json"], cwd=tmp_path)
    assert json.loads(out)["params"] == pytest.approx({"a": 3, "b": 2})


def test_the_app_runs_and_accepts_only_local_host_names(command, tmp_path):
    start = [command, "app", "--no-browser", "--port"]
    with driver.listening(start, tmp_path) as server, driver.browser() as chromium:
        app = driver.App(chromium, server).open(lang="fr", tab="descent")
        assert "Linéaire" in app.text
        assert _handshake(server, "localhost") == 101
        assert _handshake(server, "elsewhere.example") == 403


def _handshake(server, host):
    connection = HTTPConnection(urlsplit(server.url).netloc)
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    key = {"Sec-WebSocket-Key": "A" * 22 + "=="}
    connection.request("GET", "/_stcore/stream", headers={"Host": host, **upgrade, **key})
    return connection.getresponse().status


def test_the_safe_settings_are_installed_beside_the_script(command):
    script = next(command.parents[1].rglob("streamlit_app.py"))
    config = tomllib.loads(Path(script.parent, ".streamlit/config.toml").read_text())
    assert config["server"]["address"] == "127.0.0.1"
    assert config["browser"]["gatherUsageStats"] is False
    assert config["client"]["showErrorDetails"] == "none"
