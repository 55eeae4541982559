"""The commands of docs/ci.md, run as it gives them, in a repository of an operator's."""

import os
import re
import shlex
import shutil
import subprocess

import pytest
import yaml

from tests.harness.recorded import rows_path
from tests.harness.server import ROOT, Server

BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
STRIP, COMPARE, ACTIONS, CRON = (text for _, text in BLOCKS)
GOOD = "SUMMARIZER_LAST_SEC_BYTES=51200\n"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "pentagi"
    folder.mkdir()
    shutil.copy(rows_path("defaults"), folder / "pentagi.sql.gz")
    for name in ("summarizer.env", "old.env"):
        (folder / name).write_text(GOOD)
    return folder


@pytest.fixture
def shell(folder, tmp_path):
    program = shlex.join(Server(tmp_path / "data").program)
    environment = os.environ | {
        "CHAINTUNE_DATA_DIR": str(tmp_path / "data"),
        "HOME": str(tmp_path),
        "GITHUB_BASE_REF": "main",
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
    }

    def run(script):
        command = ["bash", "-e", "-c", f'chaintune() {{ {program} "$@"; }}\n{script}']
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    return run


def test_the_step_passes_equal_settings_and_fails_ruinous_ones(shell, folder, tmp_path):
    assert shell(STRIP + COMPARE).returncode == 0
    shell(
        "git init -q && git add summarizer.env\n"
        "git -c user.name=test -c user.email=test@example.com commit -qm settings\n"
        "git update-ref refs/remotes/origin/main HEAD"
    ).check_returncode()
    step = yaml.safe_load(ACTIONS)[-1]["run"]
    assert shell(step).returncode == 0
    (folder / "summarizer.env").write_text("SUMMARIZER_LAST_SEC_BYTES=1024\n")
    assert shell(step).returncode == 1
    assert "There is a regression" in (tmp_path / "summary.md").read_text()


def test_the_cron_line_is_silent_until_a_call_does_not_fit(shell, folder):
    job = CRON.split(maxsplit=5)[5]
    assert shell(job).stdout == ""
    assert "do not fit" in shell(job.replace("128K", "16K")).stdout
