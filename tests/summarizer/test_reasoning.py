from harness.data import chain_of, say
from summarizer.chains.messages import call_part, message, result_message, text_part
from tests.support.analysis import BARE, replayed


def thinking(thought, result="ok", said=""):
    parts = [text_part(said) | {"reasoning": {"content": thought}}, call_part("c", "terminal", "")]
    return [message("ai", parts), result_message("c", "terminal", result)]


def test_reasoning_belongs_to_its_answer_and_to_no_size():
    long, short = (chain_of([say("human", "go"), *thinking("t" * n)]) for n in (30_000, 1))
    assert long.history.size == short.history.size
    assert replayed(long, **BARE).chains[0].answers.longest == 30_000 + len("cfunctionterminal")
