"""Adds to a stored log without decoding its entries, so that a long flow is no slower."""

import msgspec

from summarizer.chains.run_log import ChainLog, Exchange, FlowLog

_STEP = 8192
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])


def extended(packed: bytes | memoryview, addition: ChainLog | FlowLog, **whole: object) -> bytes:
    """Lists grow by those of `addition`, and its other values win. Those of `whole` replace."""
    fields = _FIELDS.decode(packed)
    for name, added in _FIELDS.decode(msgspec.json.encode(addition)).items():
        held = memoryview(fields.get(name, b""))
        if len(held) > len("[]") and held[0] == ord("["):
            added = msgspec.Raw(b",".join([held[:-1], memoryview(added)[1:]]))
        fields[name] = added
    return _padded(msgspec.json.encode(fields | whole))


def amended(packed: bytes | memoryview, old: Exchange, new: Exchange) -> bytes | None:
    """None when the log has no such entry."""
    before, found, after = bytes(packed).rpartition(msgspec.json.encode(old))
    return _padded(before + msgspec.json.encode(new) + after.rstrip()) if found else None


def _padded(packed: bytes) -> bytes:
    """SQLite rewrites all of a row whose size changes, and else only the pages that differ."""
    return packed + b" " * (-len(packed) % _STEP) if len(packed) > _STEP else packed
