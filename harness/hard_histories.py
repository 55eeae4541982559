"""Synthetic histories that keep to the guarantee's premises and try to make a call large."""

from itertools import count

from summarizer.chains.history import Header, History, Section, Turn
from summarizer.engine.replay import Plan, replay
from summarizer.engine.summaries import Text


def highest_call(settings, premises, random):
    """The largest call of one generated history, the next call included."""
    plan = Plan(
        settings,
        assistant=premises.assistant,
        restore=premises.restored,
        guard_window=None,
        tool_bytes=0,
        id_bytes=premises.id_bytes,
        summary_bytes=premises.summary,
        next_call=True,
    )
    shrinking = random.choice((0, 0, 0, 0.4))

    def write(*_):
        is_short = random.random() < shrinking
        return Text(random.randint(1, premises.summary) if is_short else premises.summary)

    return max(replay(_history(settings, premises, random), plan, write).sizes)


def _history(settings, premises, random):
    has_many = premises.restored or premises.assistant
    requests = _requests(premises, random.choice((2, 5, 12, 24, 40)) if has_many else 1, random)
    shapes = [_lone, _filled, _cut, _uneven]
    early, late = (random.sample(shapes, random.choice((1, 1, 4))) for _ in range(2))
    last_early = len(requests) - settings.keep_qa_sections - random.randint(1, 2)
    places, sections = count(), []
    for number, request in enumerate(requests):
        header = Header(number, number, 0 if number else premises.system, request, request)
        shape = random.choice(early if number < last_early else late)
        sizes = shape(settings, premises, header.size, random)
        turns = [_turn(size, next(places), premises) for size in sizes]
        if premises.asks and random.random() < 0.7:
            turns += [_closing(next(places), premises, random) for _ in range(premises.asks)]
            turns.append(_turn(premises.turn, next(places), premises))
        if number < len(requests) - 1:
            turns.append(_closing(next(places), premises, random))
        sections.append(Section(header, tuple(turns)))
    return History(tuple(sections), has_system=True, has_next_call=True)


def _requests(premises, number, random):
    """As large as they may be until their total is spent: the first ones, the last, or any."""
    sizes, left = [], premises.all_requests - number
    for _ in range(number):
        more = min(left, premises.request - 1)
        sizes.append(1 + more)
        left -= more
    return random.choice((sizes, sizes, sizes[::-1], random.sample(sizes, number)))


def _turn(size, place, premises):
    return Turn(size, "tool", False, place, place, carried=min(size, premises.carried))


def _closing(place, premises, random):
    if premises.assistant or random.random() < 0.2:
        return Turn(premises.turn, "completion", False, place, place)
    return Turn(premises.turn, "tool", False, place, place, barrier=True)


def _lone(_settings, _premises, _header, random):
    return [1] * random.randrange(2)


def _filled(settings, premises, header, _random):
    """To the byte, so that no pass shortens it."""
    return _adding_up(settings.last_sec_bytes - header, settings, premises)


def _cut(settings, premises, header, _random):
    """Past its limit, with the most that the pass keeps at its end."""
    room = settings.last_sec_bytes * 3 // 4 - header - premises.turn
    kept = [*_adding_up(room, settings, premises), premises.turn]
    over = max(settings.last_sec_bytes + 1 - header - sum(kept), premises.carried, 1)
    return [*_adding_up(over, settings, premises), *kept]


def _uneven(_settings, premises, _header, random):
    most = premises.turn
    return [random.choice((1, most, random.randint(1, most))) for _ in range(random.randint(1, 25))]


def _adding_up(total, settings, premises):
    step = min(premises.turn, settings.max_bp_bytes)
    whole, rest = divmod(max(0, total), step)
    return [step] * whole + [rest] * bool(rest)
