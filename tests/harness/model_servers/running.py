"""Starts a real server on a free port of this machine, and stops it again."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.harness.model_servers import LLAMA_SERVER, OLLAMA, QUICK_MODEL
from tests.harness.postgres import free_port

_TEMPLATE = Path(__file__).with_name("tools.jinja")
_SECONDS = 120


@contextmanager
def llama_cpp(flags, model=QUICK_MODEL):
    """Yield the address of a llama.cpp that serves the model under the name "smol"."""
    port = free_port()
    command = [LLAMA_SERVER, "--model", model, "--alias", "smol", "--chat-template-file", _TEMPLATE]
    # Its threads spin while they wait for each other, which is slow beside other tests.
    command += ["--host", "127.0.0.1", "--port", str(port), "--threads", "1", *flags.split()]
    with _serving(command, os.environ, f"http://127.0.0.1:{port}", "/health") as url:
        yield url


@contextmanager
def ollama(setting):
    """Yield the address of an Ollama that has the model "smol". `setting` is NAME=VALUE."""
    address = f"127.0.0.1:{free_port()}"
    name, _, value = setting.partition("=")
    with tempfile.TemporaryDirectory() as home:
        environment = {"HOME": home, "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1", name: value}
        recipe = Path(home, "Modelfile")
        recipe.write_text(f"FROM {QUICK_MODEL}\nPARAMETER num_thread 1\n")
        with _serving([OLLAMA, "serve"], environment, f"http://{address}", "/api/version") as url:
            create = [OLLAMA, "create", "smol", "--file", recipe]
            subprocess.run(create, env=environment, check=True, capture_output=True)
            yield url


@contextmanager
def _serving(command, environment, url, ready_path):
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        try:
            if not _becomes_ready(process, url + ready_path):
                log.seek(0)
                raise RuntimeError(f"The server did not start:\n{log.read()[-3000:].decode()}")
            yield url
        finally:
            process.terminate()
            process.wait(_SECONDS)


def _becomes_ready(process, url):
    deadline = time.monotonic() + _SECONDS
    with httpx.Client(trust_env=False) as client:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get(url).status_code == 200:
                    return True
            time.sleep(0.05)
    return False


def chat(url, messages, **more):
    """Send a request as PentAGI would, with none of Chaintune's code in between."""
    request = {"model": "smol", "messages": messages, "max_tokens": 1, "temperature": 0, **more}
    return httpx.post(f"{url}/v1/chat/completions", json=request, timeout=_SECONDS, trust_env=False)
