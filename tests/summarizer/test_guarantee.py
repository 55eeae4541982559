from dataclasses import asdict, replace
from random import Random

import pytest

from harness.hard_histories import highest_call
from summarizer.analysis.guarantee import Premises, largest_call, largest_turn, no_bound
from summarizer.settings import AGENT_DEFAULTS, ASSISTANT_DEFAULTS, Settings

PENTESTER = Premises(
    turn=16000,
    system=20100,
    request=4096,
    all_requests=16384,
    summary=4096,
    carried=1024,
    id_bytes=29,
    restored=True,
    assistant=False,
)
ASSISTANT = replace(PENTESTER, restored=False, assistant=True)
GENERATOR = replace(PENTESTER, restored=False)
TIGHT = Settings(last_sec_bytes=12288, max_bp_bytes=4096, max_qa_sections=2, max_qa_bytes=16384)


def safe_turn(settings, room, premises):
    limits = {name: value for name, value in asdict(premises).items() if name != "turn"}
    return largest_turn(settings, room, **limits)


def random_case(random):
    def size(least, most):
        return int(least * (most / least) ** random.random())

    assistant, restored = random.choice([(False, True)] * 4 + [(True, False)] * 3 + [(False,) * 2])
    settings = Settings(
        last_sec_bytes=size(1024, 90_000),
        max_bp_bytes=size(1500, 40_000),
        max_qa_sections=size(1, 14),
        max_qa_bytes=size(1024, 200_000),
        keep_qa_sections=size(1, 6),
        use_qa=assistant or random.random() < 0.8,
        sum_human_in_qa=random.random() < 0.3,
    )
    return settings, Premises(
        turn=size(1000, 50_000),
        system=size(1, 25_000),
        request=size(20, 25_000),
        all_requests=size(100, 400_000),
        summary=size(20, 12_000),
        carried=size(1, 60_000),
        id_bytes=size(8, 40),
        restored=restored or random.random() < 0.05,
        assistant=assistant,
        asks=0 if assistant else random.choice((0, 0, 1, 2)),
    )


@pytest.mark.parametrize("seed", range(10))
def test_no_generated_history_passes_the_bound(seed):
    random = Random(seed)
    for _ in range(30):
        settings, premises = random_case(random)
        reached = max(highest_call(settings, premises, random) for _ in range(8))
        assert reached <= largest_call(settings, premises), (settings, premises)


@pytest.mark.parametrize(
    ("settings", "premises"),
    [
        (AGENT_DEFAULTS, PENTESTER),
        (AGENT_DEFAULTS, GENERATOR),
        (ASSISTANT_DEFAULTS, ASSISTANT),
        (TIGHT, PENTESTER),
        (replace(TIGHT, sum_human_in_qa=True), PENTESTER),
        (TIGHT, ASSISTANT),
    ],
)
def test_some_history_comes_near_the_bound(settings, premises):
    random = Random(0)
    reached = max(highest_call(settings, premises, random) for _ in range(150))
    assert 0.9 <= reached / largest_call(settings, premises) <= 1


def test_the_largest_turn_is_the_last_that_is_safe():
    random = Random(1)
    for _ in range(200):
        settings, premises = random_case(random)
        room = largest_call(settings, premises)
        turn = safe_turn(settings, room, premises)
        assert turn >= premises.turn
        assert largest_call(settings, replace(premises, turn=turn)) <= room
        assert largest_call(settings, replace(premises, turn=turn + 1)) > room


def test_one_request_leaves_room_for_a_summary_and_the_turn():
    taken = 20100 + 4096 + (154 + 2 * 29 + 4096) + 1024
    assert safe_turn(TIGHT, 60_000, GENERATOR) == 60_000 - taken


@pytest.mark.parametrize("room", [-5, 0, 60_000])
def test_no_turn_is_safe_when_the_limits_alone_pass_the_room(room):
    assert safe_turn(AGENT_DEFAULTS, room, PENTESTER) == 0


def test_a_number_under_1_counts_as_the_default():
    zero = replace(AGENT_DEFAULTS, last_sec_bytes=0)
    assert largest_call(zero, PENTESTER) == largest_call(AGENT_DEFAULTS, PENTESTER)


def test_settings_that_allow_no_bound_say_why():
    unlimited, unmerged = replace(TIGHT, preserve_last=False), replace(TIGHT, use_qa=False)
    assert safe_turn(unlimited, 10**6, PENTESTER) is None
    assert "PRESERVE_LAST" in no_bound(unlimited, restored=True)
    assert safe_turn(unmerged, 10**6, ASSISTANT) is None
    assert "USE_QA" in no_bound(unmerged, restored=False, assistant=True)
    assert safe_turn(unmerged, 10**6, PENTESTER) > 0
    assert no_bound(unmerged, restored=True) == ""
