"""One summary by a real model, through the library's `condense`."""

from summarizer import ChatClient, Settings, condense
from summarizer.chains.messages import MARKER
from tests.harness.model_servers import WHOLE_MODEL

CHAT = [
    {"role": "user", "content": "Which port is open?"},
    {"role": "assistant", "content": "Port 22 is open."},
    {"role": "user", "content": "Thank you. What next?"},
]


def test_a_real_model_writes_the_summary_that_replaces_an_older_turn(real_servers):
    failures = []
    # So small a model may never stop by itself, so a grammar ends its answer after a few words.
    flags = "--ctx-size 2048 --parallel 1 --temp 0 --grammar root::=[A-Za-z\\x20]{20,40}"
    with real_servers.llama_cpp(flags, WHOLE_MODEL) as url:
        summarize = ChatClient(f"{url}/v1", "smol", max_tokens=64)
        first, summary, last = condense(CHAT, Settings(), summarize, on_error=failures.append)
    assert not failures
    assert [first, last] == [CHAT[0], CHAT[2]]
    assert summary["content"].startswith(MARKER)
    assert len(summary["content"].removeprefix(MARKER)) >= 15
