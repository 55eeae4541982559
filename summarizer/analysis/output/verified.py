"""What `verify` prints."""

import json
from collections.abc import Sequence

from summarizer.analysis.verification import Verification
from summarizer.flows.settings_used.ranges import Range
from summarizer.pentagi.settings import VARIABLES, Preset


def verification_json(found: Verification, preset: Preset | None) -> str:
    ranges = {v: found.ranges[v] or Range() for v in VARIABLES if not v.setting.is_switch}
    document = {
        "reproduced": None if preset is None else found.reproduces(preset),
        "billed_tokens": found.total.billed,
        "replayed_tokens": found.total.replayed,
        "billed_cost": found.billed_cost,
        "replayed_cost": found.replayed_cost,
        "agents": {
            tally.agent: {
                "calls": tally.calls,
                "billed_tokens": tally.billed,
                "replayed_tokens": tally.replayed,
            }
            for tally in found.tallies
        },
        "settings": {
            v.name: {"least": each.least, "most": each.most, "touched": found.is_touched(v)}
            for v, each in ranges.items()
        },
        "notes": found.caveats,
    }
    return json.dumps(document, indent=2)


def verification_text(found: Verification, preset: Preset | None, name: str) -> str:
    """`name` is what the preset is called."""
    answer = found.answer(preset, name) if preset else ""
    parts = ["\n".join(filter(None, [answer, found.headline, found.cost_line]))]
    if found.tallies:
        rows = [
            (
                each.label,
                f"{each.calls:,}",
                f"{each.billed:,}",
                f"{each.replayed:,}",
                each.difference,
            )
            for each in found.tallies
        ]
        parts.append(_table([("Input tokens", "Calls", "Billed", "Replayed", ""), *rows], ">"))
        parts.append(found.accuracy)
    if found.is_explained:
        parts.append(_table(_settings(found, preset), "<"))
    return "\n\n".join([*parts, *found.caveats])


def _settings(found: Verification, preset: Preset | None) -> list[Sequence[str]]:
    wrong = found.ruled_out(preset) if preset else []
    rows: list[Sequence[str]] = [("Setting", "It ran with", "")]
    for variable in VARIABLES:
        remark = "" if found.is_touched(variable) else "never took effect"
        if preset and variable in wrong:
            remark = f"not {variable.spell(preset[variable])}"
        rows.append((variable.name, found.told(variable), remark))
    return rows


def _table(rows: Sequence[Sequence[str]], align: str) -> str:
    """The first column is aligned to the left, and the others as `align` says."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    forms = [f"{align if at else '<'}{width}" for at, width in enumerate(widths)]
    return "\n".join("  ".join(map(format, row, forms)).rstrip() for row in rows)
