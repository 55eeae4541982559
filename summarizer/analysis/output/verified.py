"""What `verify` prints."""

import json

from summarizer import units
from summarizer.analysis.output.as_text import table
from summarizer.analysis.verification import SettingRow, Verification
from summarizer.inference.settings_used.ranges import Range
from summarizer.pentagi.settings import BY_NAME, Preset


def verification_json(found: Verification, preset: Preset | None) -> str:
    ranges = {v.name: its or Range(is_touched=True) for v, its in found.ranges.items()}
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
            name: {"least": span.least, "most": span.most, "touched": span.is_touched}
            for name, span in ranges.items()
            if not BY_NAME[name].setting.is_switch
        },
        "notes": found.caveats,
    }
    return json.dumps(document, indent=2)


def verification_text(found: Verification, preset: Preset | None, name: str) -> str:
    """Write the comparison as text. `name` is what the sentences call the preset."""
    answer = found.answer(preset, name) if preset else ""
    parts = ["\n".join(filter(None, [answer, found.headline, found.cost_line]))]
    if found.tallies:
        rows = [(t.label, *map(units.number, t[1:]), t.difference) for t in found.tallies]
        parts += [
            table([("Input tokens", "Calls", "Billed", "Replayed", ""), *rows]),
            found.accuracy,
        ]
    if found.is_explained:
        rows = [(row.name, row.ran_with, _remark(row)) for row in found.settings(preset)]
        parts.append(table([("Setting", "It ran with", ""), *rows], str.ljust))
    return "\n\n".join([*parts, *found.caveats])


def _remark(row: SettingRow) -> str:
    if row.is_ruled_out:
        return f"not {row.current}"
    return "" if row.is_touched else "never took effect"
