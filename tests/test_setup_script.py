"""scripts/setup on a make-believe Debian, whose tools only note how they were called."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.library.kit import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs apt's kind of system")
LISTS = re.findall(r"_packages=\((.*?)\)", (ROOT / "scripts/setup").read_text(), re.DOTALL)
EVERYTHING = " ".join(LISTS).split()


@pytest.fixture
def setup(tmp_path):
    def run(purpose, installed, user=0, sudo=False, lacks="", card=True, cpu_build=True):
        status = "".join(f"{package} installed\n" for package in installed)
        tools = {
            "bin/id": f"echo {user}",
            "bin/c++": "",
            "bin/nvidia-smi": "" if card else "exit 1",
            "bin/dpkg-query": f"printf '%s' '{status}'",
            "bin/apt-get": 'echo "apt-get $*" >> calls',
            "bin/sudo": '[ "$1" = -n ] || exec "$@"' if sudo else "exit 1",
            ".venv/bin/python": f'[ "$1" != - ] || echo {lacks}\n'
            '[ "$3" != show ] || exit 1\n'
            f'[ "$2" != uv ] || {{ echo "$6 torch" >> calls; exit {int(not cpu_build)}; }}\n'
            '[ "$3 $5" != "install -e" ] || echo pip >> calls',
        }
        for name, body in tools.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        (tmp_path / "calls").write_text("")
        done = subprocess.run(
            [tmp_path / "scripts/setup", purpose],
            env={"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.stdout == ""
        return done.returncode, (tmp_path / "calls").read_text().splitlines(), done.stderr

    (tmp_path / "scripts").mkdir()
    for name in ("scripts/setup", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path / name)
    return run


def without(missing):
    return [package for package in EVERYTHING if package != missing]


@pytest.mark.parametrize("who", [{}, {"user": 1000, "sudo": True}], ids=["root", "sudo"])
def test_only_what_is_missing_is_installed_and_only_once(setup, who):
    calls = ["apt-get update -q", "apt-get install -qy libglib2.0-0", "pip"]
    assert setup("run", without("libglib2.0-0"), **who)[:2] == (0, calls)
    assert setup("run", [*without("libglib2.0-0"), "libglib2.0-0t64"], **who) == (0, [], "")


def test_a_user_without_rights_is_given_the_command_and_can_use_the_command_line(setup):
    code, calls, said = setup("run", without("libegl1"), user=1000)
    assert (code, calls, said.endswith("apt-get install -y libegl1\n")) == (1, [], True)
    assert setup("command", without("libegl1"), user=1000)[:2] == (0, ["pip"])
    assert setup("command", without("libegl1"), user=1000) == (0, [], "")


@pytest.mark.parametrize("purpose", ["run", "command", "test"])
def test_it_stops_at_the_command_when_the_environment_cannot_be_made(setup, purpose):
    code, calls, said = setup(purpose, EVERYTHING, user=1000, lacks="python3.11-venv")
    assert (code, calls, said.endswith("apt-get install -y python3.11-venv\n")) == (1, [], True)


@pytest.mark.skipif(Path("/proc/driver/nvidia").exists(), reason="this machine has a card")
@pytest.mark.parametrize("cpu_build", [True, False])
def test_with_no_card_the_cpu_build_of_torch_is_tried_first(setup, cpu_build):
    code, calls, said = setup("run", EVERYTHING, card=False, cpu_build=cpu_build)
    assert (code, calls) == (0, ["cpu torch", "pip"])
    assert ("cannot be had" in said) != cpu_build
