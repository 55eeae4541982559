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


@pytest.mark.parametrize(("window", "is_warned"), [(23_500, True), (23_600, False)])
def test_the_futures_must_on_average_outgrow_the_room_by_a_fiftieth(window, is_warned):
    """Six more of these turns bring the chain to 24,011 tokens, which is 1.02 times 23,540."""
    assert bool(warnings(simple_chain(*["x" * 1970] * 6), window=window)) == is_warned


def test_one_large_result_among_small_ones_is_no_trend():
    """A quarter of the futures overflow, and the average one stays well inside."""
    assert warnings(simple_chain(*["x" * 200] * 4, "x" * 5000, "x" * 200), window=13_000) == []


@pytest.mark.parametrize(("window", "is_warned"), [(14_200, True), (14_300, False)])
def test_a_chain_that_fills_85_percent_of_its_room_is_at_risk_with_no_future(window, is_warned):
    """It has 12,101 tokens, and too few turns to draw a future from."""
    assert bool(warnings(simple_chain(*["x" * 4000] * 3), window=window)) == is_warned


def test_a_warning_says_what_can_be_done_for_the_running_flow():
    (warning,) = warnings(simple_chain(*["x" * 4000] * 3), window=13_000)
    assert "with its next large result" in str(warning)
    assert "To save this flow, serve its model with a larger window" in str(warning)
