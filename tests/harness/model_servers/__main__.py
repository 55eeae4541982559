"""Installs the servers from conda-forge, and the model from Hugging Face, unless they are there."""

import shutil
import subprocess
import sys

from tests.harness.model_servers import FOLDER, LLAMA_SERVER, OLLAMA, QUICK_MODEL, WHOLE_MODEL
from tests.harness.model_servers.weights import write_gguf

# The docs say what was seen on these versions.
PACKAGES = {LLAMA_SERVER: "llama.cpp=9222=cpu*", OLLAMA: "ollama=0.24.0=cpu*"}


def install(program, package):
    if not shutil.which("micromamba"):
        sys.exit("The model servers come from conda-forge. Install micromamba first.")
    command = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge"]
    subprocess.run([*command, "--prefix", program.parents[1], package], check=True)


def main():
    FOLDER.mkdir(parents=True, exist_ok=True)
    for program, package in PACKAGES.items():
        if not program.exists():
            install(program, package)
    for model, layers in ((WHOLE_MODEL, None), (QUICK_MODEL, 1)):
        if not model.exists():
            unfinished = model.with_suffix(".part")
            write_gguf(unfinished, layers)
            unfinished.rename(model)


main()
