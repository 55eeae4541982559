"""Adds to a stored log without decoding its entries, so that a long flow is no slower."""

import msgspec

from summarizer.chains.run_log import ChainLog, Exchange, FlowLog

_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])


def extended(packed: bytes | memoryview, addition: ChainLog | FlowLog) -> bytes:
    """Lists grow by those of `addition`, and its other values win."""
    fields = _FIELDS.decode(packed)
    for name, added in _FIELDS.decode(msgspec.json.encode(addition)).items():
        held = memoryview(fields.get(name, b""))
        if len(held) > len("[]") and held[0] == ord("["):
            added = msgspec.Raw(b",".join([held[:-1], memoryview(added)[1:]]))
        fields[name] = added
    return msgspec.json.encode(fields)


def amended(packed: bytes | memoryview, old: Exchange, new: Exchange) -> bytes | None:
    """None when the log has no such entry."""
    before, found, after = bytes(packed).rpartition(msgspec.json.encode(old))
    return before + msgspec.json.encode(new) + after if found else None
