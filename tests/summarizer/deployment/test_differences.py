"""`apply`, `diff` and the stored form agree with each other, for any list of changes."""

from hypothesis import given
from hypothesis import strategies as st

from summarizer.deployment.applying import apply
from summarizer.deployment.deployment import BLANK
from summarizer.deployment.differences import changes_of, diff
from summarizer.deployment.query import read_values
from summarizer.deployment.stored import deployment_of, values_of

VALUES = {
    "model": ["anthropic", "openai/gpt-5", "own/lab"],
    "model.simple": ["small:3b", "openai/gpt-5-mini", "own/lab"],
    "window": ["32K", "48K", "unknown"],
    "window.small:3b": ["8K"],
    "guard": ["true", "false"],
    "server": ["ollama", "sglang", "unknown"],
    "tokens_a_minute": ["30000"],
    "price.all": ["0.2,0.8", "1,2,0.1"],
    "price.coder": ["3,4"],
    "max_tokens.all": ["4096", "none", "default"],
    "max_tokens.coder": ["9000"],
    "pentagi": ["v2.0", "v2.2"],
    "reasoning": ["true", "false"],
    "prefix": ["openrouter"],
    "in_pages": ["true"],
    "SUMMARIZER_LAST_SEC_BYTES": ["30000"],
    "ASSISTANT_SUMMARIZER_PRESERVE_LAST": ["false"],
}
queries = st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in VALUES.items()})


def deployment_after(steps):
    deployment = BLANK
    for values in steps:
        deployment = apply(deployment, read_values(values, ["lab"]).changes)
    return deployment


deployments = st.lists(queries, max_size=3).map(deployment_after)


@given(deployments, deployments)
def test_the_changes_of_a_difference_lead_from_the_one_to_the_other(old, new):
    assert diff(apply(old, changes_of(diff(old, new))), new) == []


@given(deployments)
def test_a_stored_deployment_comes_back_whole(deployment):
    assert deployment_of(values_of(deployment), deployment.own_models) == deployment


@given(deployments)
def test_another_model_inherits_no_window_and_no_price(deployment):
    changed = apply(deployment, read_values({"model.coder": "new:7b"}).changes)
    assert (changed.model_of("coder").window, changed.model_of("coder").prices) == (None, None)
    assert changed.slots["pentester"] == deployment.slots["pentester"]
