"""What each kind of model server does with a long request."""

import re
from typing import NamedTuple


class Server(NamedTuple):
    key: str
    label: str
    counts_max_tokens: bool  # against the window. The others shorten the answer.
    states_window: bool  # so that PentAGI's guard can know it
    flag: str = ""  # that sets the window
    refuses: bool = True  # a prompt that is too long. Otherwise it drops the start, in silence.
    default_max_tokens: int = 16384  # PentAGI's, for a slot that nothing configures
    caps_max_tokens: bool = False  # it shortens answers, yet refuses a max_tokens over the window


SERVERS = {
    each.key: each
    for each in (
        Server("vllm", "vLLM up to 0.31, or any other", True, True, "--max-model-len {}"),
        Server(
            "vllm-0.32",
            "vLLM 0.32 or later",
            False,
            True,
            "--max-model-len {}",
            caps_max_tokens=True,
        ),
        Server("sglang", "SGLang", True, True, "--context-length {}"),
        # Its slots may share the context between them.
        Server("llama.cpp", "llama.cpp", False, False, "--ctx-size {} --parallel 1"),
        Server("ollama", "Ollama", False, False, "OLLAMA_CONTEXT_LENGTH={}", False, 32768),
    )
}
STRICTEST, OLLAMA = SERVERS["vllm"], SERVERS["ollama"]

_HOSTED = Server("hosted", "its provider's", True, True)
_CLAUDE = re.compile(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?")


def hosted(name: str) -> Server:
    """A provider's own server. Only Claude, from 4.5 on, is known to shorten an answer."""
    found = _CLAUDE.search(name)
    shortens = found and (int(found[1]), int(found[2] or 0)) >= (4, 5)
    return _HOSTED._replace(counts_max_tokens=not shortens)
