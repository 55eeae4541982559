import pytest

from summarizer.analysis.forecast import forecasts
from tests.harness.data import chain_of, simple_chain, turn
from tests.support.analysis import BARE, replayed


def warnings(messages, **values):
    return forecasts(replayed(chain_of(messages), **BARE | {"window": 20_000} | values))


def test_a_chain_that_is_heading_for_its_window_is_told_how_many_turns_are_left():
    (warning,) = warnings(simple_chain(*["x" * 1970] * 6))
    assert warning.turns_left == 4
    assert str(warning).startswith("The pentester may outgrow its window in about 4 turns")


@pytest.mark.parametrize(
    ("messages", "values"),
    [
        (simple_chain(*["x" * 1970] * 60), {"LAST_SEC_BYTES": 16_000}),
        (simple_chain(*["x" * 1970] * 6), {"window": 200_000}),
        (simple_chain(*["x" * 1970] * 6) + turn("ok", "hack_result"), {}),
    ],
    ids=["held steady", "far off", "ended"],
)
def test_no_warning(messages, values):
    assert warnings(messages, **values) == []
