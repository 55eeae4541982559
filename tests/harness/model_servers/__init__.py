"""Real model servers for the tests: llama.cpp and Ollama, on a model that two cores can run.

`make model-servers` installs them in FOLDER, and tests that need them skip until it has.
"""

import os
from pathlib import Path

_USUAL_FOLDER = Path(__file__).parents[3] / ".model-servers"
FOLDER = Path(os.environ.get("CHAINTUNE_MODEL_SERVERS") or _USUAL_FOLDER)

# Each program has an environment of its own: Ollama crashes on llama.cpp's libraries.
LLAMA_SERVER = FOLDER / "llama.cpp/bin/llama-server"
OLLAMA = FOLDER / "ollama/bin/ollama"

WHOLE_MODEL = FOLDER / "whole.gguf"
# The same vocabulary with one layer of thirty. It writes nonsense, but reads a prompt quickly.
QUICK_MODEL = FOLDER / "quick.gguf"
TRAINED_LENGTH = 8192


def are_installed():
    return all(path.exists() for path in (LLAMA_SERVER, OLLAMA, WHOLE_MODEL, QUICK_MODEL))
