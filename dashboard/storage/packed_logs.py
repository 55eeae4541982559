"""Adds to a stored log without decoding its entries, so that a long flow stays quick."""

import msgspec
from msgspec import Raw

from summarizer.chains.run_log import ChainLog, Exchange, FlowLog

_STEP = 8192
_FIELDS = msgspec.json.Decoder(dict[str, Raw])


def extended(packed: bytes | memoryview, addition: ChainLog | FlowLog, *growing: str) -> bytes:
    """The lists that are named grow by those of `addition`, which has all the other values."""
    held, fields = _FIELDS.decode(packed), _FIELDS.decode(msgspec.json.encode(addition))
    for name in growing:
        lists = [memoryview(each[name])[1:-1] for each in (held, fields) if name in each]
        fields[name] = Raw(b"[%s]" % b",".join(filter(None, lists)))
    return _padded(msgspec.json.encode(fields))


def amended(packed: bytes, old: Exchange, new: Exchange) -> bytes | None:
    """None when the log has no such entry."""
    before, found, after = packed.rpartition(msgspec.json.encode(old))
    return _padded(before + msgspec.json.encode(new) + after.rstrip()) if found else None


def _padded(packed: bytes) -> bytes:
    """SQLite rewrites all of a row whose size changes, and else only the pages that differ."""
    return packed + b" " * (-len(packed) % _STEP) if len(packed) > _STEP else packed
