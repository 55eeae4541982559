"""The tutorial's commands, run as it gives them."""

import os
import re
import shlex
import subprocess

from tests.harness.server import ROOT, Server

BLOCKS = re.findall(r"```(sh|text)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)


def test_the_commands_run_and_print_what_the_tutorial_shows(tmp_path):
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    program = shlex.join(Server(tmp_path / "data").program)
    script = f'chaintune() {{ {program} "$@"; }}\n' + "".join(
        t for kind, t in BLOCKS if kind == "sh"
    )
    environment = os.environ | {"CHAINTUNE_DATA_DIR": str(tmp_path / "data")}
    done = subprocess.run(
        ["bash", "-e", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (done.returncode, "--force-recreate" in done.stderr) == (0, True)
    shown = [piece.strip() for kind, text in BLOCKS if kind == "text" for piece in text.split("…")]
    assert len([*filter(None, shown)]) == 4
    assert [piece for piece in shown if piece not in done.stdout] == []
    assert "all 72 calls fit" in (tmp_path / "tutorial/report.md").read_text()
