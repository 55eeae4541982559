from hypothesis import strategies as st

from summarizer.chains.messages import (
    MARKER,
    SUMMARY_TOOL,
    call_part,
    message,
    result_message,
    text_part,
)
from summarizer.engine.replay import Plan
from summarizer.pentagi.settings import Settings
from tests.harness.data import say

_TEXTS = st.builds(lambda unit, count: unit * count, st.sampled_from("aé✅"), st.integers(1, 1500))
_TOOLS = st.sampled_from(["terminal", "file", "done", SUMMARY_TOOL])
_IDS = st.sampled_from(["a", "b", "c"])
_SAID = st.builds(
    lambda text, thinks: text_part(text) | ({"reasoning": {"content": "hm"}} if thinks else {}),
    _TEXTS,
    st.booleans(),
)
_CALLS = st.lists(
    st.builds(call_part, _IDS, _TOOLS, st.just("{}")),
    max_size=2,
    unique_by=lambda part: part["tool_call"]["id"],
)
_MESSAGE = st.one_of(
    st.builds(say, st.just("human"), _TEXTS),
    st.builds(lambda said, calls: message("ai", said + calls), st.lists(_SAID, max_size=1), _CALLS),
    st.builds(lambda said, calls: message("ai", [said, *calls]), _SAID, _CALLS),
    st.builds(result_message, _IDS, _TOOLS, _TEXTS),
    st.builds(lambda text: say("ai", MARKER + text), _TEXTS),
)

# Messages in any order, so with every fault that PentAGI repairs.
chains = st.builds(
    lambda system, rest: [say("system", system), *rest],
    _TEXTS,
    st.lists(_MESSAGE, min_size=8, max_size=40),
)
settings = st.builds(
    Settings,
    preserve_last=st.booleans(),
    use_qa=st.booleans(),
    sum_human_in_qa=st.booleans(),
    last_sec_bytes=st.integers(1, 12000),
    max_bp_bytes=st.integers(1, 5000),
    max_qa_bytes=st.integers(1, 20000),
    max_qa_sections=st.integers(1, 5),
    keep_qa_sections=st.integers(1, 3),
)
plans = st.builds(
    Plan,
    settings=settings,
    assistant=st.booleans(),
    restore=st.booleans(),
    guard_window=st.none() | st.integers(900, 6000),
    tool_bytes=st.integers(0, 3000),
    id_bytes=st.integers(8, 33),
    summary_bytes=st.integers(1, 2000),
)
