"""The real `serve` command in a process of its own, and a client that uses it as a browser does."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx

ROOT = Path(__file__).parents[2]
CHECKOUT = [sys.executable, str(ROOT / "manage.py")]
T = TypeVar("T")


def eventually(check: Callable[[], T], seconds: float = 60, slowest: float = 0.5) -> T:
    """The limit only keeps a broken test from hanging."""
    start = time.monotonic()
    while not (result := check()):
        waited = time.monotonic() - start
        assert waited < seconds, "it never happened"
        time.sleep(min(0.02 + waited / 5, slowest))  # asking costs time that other tests could use
    return result


class Server:
    def __init__(self, folder: Path, like: "Server | None" = None, **environment: str) -> None:
        """With `like`, it starts from a copy of that stopped server's data."""
        self.folder = folder
        if like:
            shutil.copytree(like.folder, folder)
        installed = os.environ.get("CHAINTUNE_PROGRAM")
        self.program = [installed] if installed else CHECKOUT
        self.environment = os.environ | {"CHAINTUNE_DATA_DIR": str(folder)} | environment
        if os.environ.get("DATABASE_URL") and "DATABASE_URL" not in environment:
            from tests.harness.postgres import new_database

            self.environment["DATABASE_URL"] = new_database(
                os.environ["DATABASE_URL"], like.environment["DATABASE_URL"] if like else None
            )
        self.log = folder.with_suffix(".log")
        self.port = 0
        self.process: subprocess.Popen[str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def run(self, *arguments: str, **environment: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*self.program, *arguments],
            env=self.environment | environment,
            cwd=self.folder.parent,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def start(self, *arguments: str, port: int = 0) -> Self:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*self.program, "serve", "--port", str(port or self.port), *arguments],
                env=self.environment,
                cwd=self.folder.parent,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        assert self.process.stdout
        announced = re.search(r":(\d+)/", self.process.stdout.readline())
        assert announced, self.log.read_text()
        self.port = int(announced[1])
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self.http.get("/", follow_redirects=True)
        return self

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None

    def children(self) -> list[int]:
        """The ids of the processes that it has started, as Linux tells them."""
        assert self.process
        found = []
        for status in Path("/proc").glob("[0-9]*/status"):
            with suppress(OSError):  # that process has ended meanwhile
                if f"\nPPid:\t{self.process.pid}\n" in status.read_text():
                    found.append(int(status.parent.name))
        return found

    def post(self, path: str, **options: Any) -> httpx.Response:
        headers = {"X-CSRFToken": self.http.cookies["chaintune_csrf"]}
        return self.http.post(path, headers=headers, **options)

    def upload(self, content: bytes, name: str = "chain.json") -> str:
        response = self.post("/upload/", files={"files": (name, content)})
        assert response.status_code == 302, response.text
        return response.headers["Location"]

    def sample(self) -> str:
        return self.post("/sample/").headers["Location"]

    def token(self) -> dict[str, str]:
        secret = re.search(r"ct_[\w-]+", self.post("/stream/", data={"name": "test"}).text)
        assert secret
        return {"Authorization": f"Bearer {secret[0]}"}
