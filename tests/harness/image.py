"""Follows the Dockerfile in a folder, and then the manual's steps for the Compose file.

A virtual environment stands in for the base image, and the server listens on loopback only.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import httpx

from tests.harness.server import ROOT
from tests.harness.tracing import Tracer, calling, system, user


class Image:
    def __init__(self, root):
        self.root = root
        self.environment = os.environ | {"PATH": f"{root}/venv/bin:{os.environ['PATH']}"}
        self.environment.pop("DATABASE_URL", None)
        self.environment.pop("PYTHONPATH", None)
        self.identity = {}
        self.stated = {}

    def build(self):
        for line in (ROOT / "Dockerfile").read_text().splitlines():
            verb, rest = re.sub(r"/(src|data)\b", rf"{self.root}/\1", line).split(" ", 1)
            match verb:
                case "FROM":
                    # Debian's, since the image's user may not be let into another's folder.
                    python = f"/usr/bin/python{re.match(r'python:([0-9.]+)-', rest)[1]}"
                    subprocess.run([python, "-m", "venv", self.root / "venv"], check=True)
                case "COPY":
                    self._copy_context(Path(rest.removeprefix(". ")))
                case "RUN":
                    self.start(["sh", "-c", rest], subprocess.run, check=True)
                case "ENV":
                    self.environment |= dict(pair.split("=") for pair in shlex.split(rest))
                case "USER":
                    user_id, group = map(int, rest.split(":"))
                    self.identity = {"user": user_id, "group": group, "extra_groups": []}
                case "ENTRYPOINT" | "CMD" | "EXPOSE" | "VOLUME":
                    self.stated[verb] = json.loads(rest) if rest.startswith("[") else rest
                case _:
                    raise AssertionError(f"{verb} is not followed here")

    def start(self, command, how=subprocess.Popen, **options):
        return how(command, env=self.environment, cwd=self.root, **self.identity, **options)

    def chaintune(self, *arguments):
        command = [*self.stated["ENTRYPOINT"], *arguments]
        return self.start(command, subprocess.run, capture_output=True, text=True, timeout=120)

    def _copy_context(self, target):
        target.mkdir()
        for name in re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
            copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
            copy(ROOT / name, target / name)


def check_compose(image, project):
    service = project["services"]["chaintune"]
    (port,), (volume,) = service["ports"], service["volumes"]
    assert (port["host_ip"], str(port["target"])) == ("127.0.0.1", image.stated["EXPOSE"])
    assert f"{image.root}{volume['target']}" == image.stated["VOLUME"]
    assert [project["networks"][name]["name"] for name in service["networks"]] == [
        "pentagi-network"
    ]
    assert service["environment"]["CHAINTUNE_STREAM_URL"] == f"http://chaintune:{port['target']}"


def check_running(image):
    refused = image.chaintune(*image.stated["CMD"])
    assert "needs a login" in refused.stderr, refused.stderr
    image.environment["DJANGO_SUPERUSER_PASSWORD"] = "synthetic password"
    image.chaintune("createsuperuser", "--noinput", "--username=admin", "--email=a@example.com")
    secret = image.chaintune("token", "lab").stdout.strip()
    # This gives loopback the login and the host name that the container has on its network.
    image.environment["CHAINTUNE_PUBLIC_URL"] = image.environment["CHAINTUNE_STREAM_URL"]
    command = [*image.stated["ENTRYPOINT"], *image.stated["CMD"], "--host=127.0.0.1", "--port=0"]
    with image.start(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = re.search(r":(\d+)/", server.stdout.readline())[1]
            check_streaming(f"http://127.0.0.1:{port}", secret)
        finally:
            server.kill()


def check_streaming(url, secret):
    http = httpx.Client(base_url=url, headers={"Host": "chaintune:8000"}, trust_env=False)
    assert http.get("/stream/").headers["Location"].startswith("/login/")
    assert http.get("/static/chaintune/style.css").status_code == 200
    assert http.get("/api/public/projects", auth=("any", secret)).status_code == 200
    tracer = Tracer()
    tracer.call([system(), user("Scan.")], calling("c1"))
    http.post("/api/public/ingestion", json={"batch": tracer.events}, auth=("any", secret))
    listed = http.get("/api/flows", headers={"Authorization": f"Bearer {secret}"}).json()
    assert listed["flows"][0]["chains"] == [{"agent": "pentester", "turns": 1}]


def main(folder):
    project = json.loads((folder / "compose.json").read_text())
    image = Image(folder)
    image.build()
    check_compose(image, project)
    image.environment |= project["services"]["chaintune"]["environment"]
    check_running(image)
    print("The image's steps and the Compose file are in order.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
