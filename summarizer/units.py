"""Numbers and names as the pages, the commands and the exports print them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from summarizer.limits import KB, MB

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


def size(count: float) -> str:
    if abs(count) < KB:
        return f"{count:.0f} B"
    value, unit = (count / MB, "MB") if abs(count) >= MB else (count / KB, "KB")
    return f"{value:,.1f}".removesuffix(".0") + f" {unit}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def window(tokens: int) -> str:
    """Spell a window as operators know it: 32K, but 128,000, which nobody calls 125K."""
    if tokens % KB or tokens % 1000 == 0:
        return f"{tokens:,}"
    return f"{tokens // KB}K" if tokens % MB else f"{tokens // MB}M"


def common_window(tokens: int) -> int:
    """Round tokens up to a window that servers are usually started with."""
    sizes = (size * KB << doublings for doublings in range(30) for size in (8, 10, 12))
    return next(size for size in sizes if size >= tokens)


def parse_tokens(text: str) -> int | None:
    """Read a number of tokens, also as 32K, 1M or 32,768. Return None for anything else."""
    if found := re.fullmatch(r"([0-9]{1,9}) ?([km])", text.strip().lower()):
        return int(found[1]) * (KB if found[2] == "k" else MB)
    if re.fullmatch(r"\+?[0-9]{1,18}|[0-9]{1,3}([,._ ][0-9]{3}){1,5}", text.strip()):
        return int(re.sub("[^0-9]", "", text))
    return None


def number(value: float | None) -> str:
    return "–" if value is None else f"{value:,}".replace("-", "−")


def listed(names: Sequence[str], most: int = 3) -> str:
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most + 1 else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def percent(share: float) -> str:
    if 0.995 <= share < 1:  # 100% would say that nothing is left
        return ">99%"
    return f"{round(share * 100)}%".replace("-", "−")


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.3f}"


def encodable(text: str) -> str:
    """Replace lone surrogates by U+FFFD, as Go does. Both take three bytes."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def one_line(text: str, longest: int = 200) -> str:
    """Shorten a name, and remove whatever could start a new line or steer a terminal."""
    return _CONTROL.sub(" ", encodable(text[:longest])).strip()


def change(before: float, after: float) -> str:
    share = after / before - 1 if before else 0
    digits = 0 if abs(share) >= 0.01 or not share else 1 if abs(share) >= 0.001 else 2
    return f"{share:+.{digits}%}".replace("-", "−")


def sentence(message: object) -> str:
    """Give a message its capital and its full stop. An address or a file's name keeps its case."""
    text = str(message)
    is_a_name = re.match(r"\S*[./_:]\S", text)
    start = text[:1] if is_a_name else text[:1].upper()
    return start + text[1:] + ("" if text.endswith((".", "?")) else ".")


def told_apart(names: Iterable[str], form: str = "{} ({})") -> Iterator[str]:
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else form.format(name, seen[name])
