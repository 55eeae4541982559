"""What each kind of model server does with a long request, and how it is given a window."""

import re
from typing import NamedTuple


class Server(NamedTuple):
    key: str
    name: str  # of the program
    label: str  # which also tells its versions apart
    counts_max_tokens: bool  # against the window. The others shorten the answer.
    states_window: bool  # so that PentAGI's guard can know it
    flag: str = ""  # that sets the window
    # What else it takes to serve more than a model's trained length. Leave it blank only if the
    # server never does: the window is then capped at that length, and no larger one is advised.
    stretching: str = ""
    refuses: bool = True  # a prompt that is too long. Otherwise it drops the start, in silence.
    default_max_tokens: int = 16384  # PentAGI's, for a slot that nothing configures
    caps_max_tokens: bool = False  # it shortens answers, yet refuses a max_tokens over the window
    counts_tokens: bool = False  # it has a route for that


_VLLM = Server(
    "vllm",
    "vLLM",
    "vLLM up to 0.31, or any other",
    counts_max_tokens=True,
    states_window=True,
    flag="--max-model-len {}",
    stretching="the model's RoPE scaling in --hf-overrides",
    counts_tokens=True,
)
SERVERS = {
    server.key: server
    for server in (
        _VLLM,
        _VLLM._replace(
            key="vllm-0.32",
            label="vLLM 0.32 or later",
            counts_max_tokens=False,
            caps_max_tokens=True,
        ),
        Server(
            "sglang",
            "SGLang",
            "SGLang",
            counts_max_tokens=True,
            states_window=True,
            flag="--context-length {}",
            stretching="the model's RoPE scaling in --json-model-override-args",
            counts_tokens=True,
        ),
        Server(
            "llama.cpp",
            "llama.cpp",
            "llama.cpp",
            counts_max_tokens=False,
            states_window=False,
            flag="--ctx-size {} --parallel 1",  # several slots would share or split the window
            stretching=(
                "--rope-scaling yarn with the model's --rope-scale and --yarn-orig-ctx, and "
                "--override-kv ARCHITECTURE.context_length=int:WINDOW"
            ),
            counts_tokens=True,
        ),
        Server(
            "ollama",
            "Ollama",
            "Ollama",
            counts_max_tokens=False,
            states_window=False,
            flag="OLLAMA_CONTEXT_LENGTH={}",
            refuses=False,
            default_max_tokens=32768,
        ),
        Server(
            "lm-studio",
            "LM Studio",
            "LM Studio",
            counts_max_tokens=False,
            states_window=False,
            flag="lms load --context-length {}",
        ),
    )
}
STRICTEST, OLLAMA = SERVERS["vllm"], SERVERS["ollama"]

_HOSTED = Server("hosted", "its provider", "its provider's", True, True)
_CLAUDE = re.compile(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?")


def hosted(name: str) -> Server:
    """Return a provider's own server. Only Claude, from 4.5 on, is known to shorten an answer."""
    found = _CLAUDE.search(name)
    shortens = found and (int(found[1]), int(found[2] or 0)) >= (4, 5)
    return _HOSTED._replace(counts_max_tokens=not shortens)


def past_trained_length(server: Server, trained_length: int | None, window: int) -> str:
    """Say why the flag alone does not give this window. Blank if it does, as far as is known."""
    if not trained_length or window <= trained_length:
        return ""
    trained = f"The model was trained for {trained_length:,} tokens"
    if not server.stretching:
        return f"{trained}, and {server.name} serves no more than that. It takes another model."
    return (
        f"{trained}. For more, the flag is not enough: {server.name} also needs "
        f"{server.stretching}. Do that only if the model's card says that it works at that length."
    )


def sharing_a_window(parallel_slots: int) -> str:
    """Explain llama.cpp's parallel slots, with the cure. Its answers do not tell how it was run."""
    return (
        f"llama.cpp serves {parallel_slots} requests at once. By default they share one window, so "
        "two agents that each fit can both be refused. Start it with --parallel 1, and they take "
        "turns. If you set --parallel yourself, and not --kv-unified, each has a window of its own."
    )
