"""Tells what an import did."""

from collections.abc import Sequence

from django.contrib import messages
from django.http import HttpRequest

from dashboard.storage.importing import Imported
from dashboard.web.responses import notify
from summarizer import units


def report_import(request: HttpRequest, imports: Sequence[Imported]) -> None:
    done, kept = [], []
    for flow, is_new, is_changed, changed, shorter, reassigned in imports:
        if is_new:
            done.append(f"Imported “{flow}”, with {units.counted(changed, 'chain')}.")
        elif changed:
            done.append(f"Updated {units.counted(changed, 'chain')} of “{flow}”.")
        elif is_changed and not reassigned:
            done.append(f"Updated what is measured of “{flow}”.")
        elif not shorter and not reassigned:
            done.append(f"“{flow}” is here already, and nothing in it is new.")
        if reassigned:
            done.append(
                f"The agent of {units.counted(len(reassigned), 'chain')} of “{flow}” is now "
                f"{', '.join(sorted({chain.agent for chain in reassigned}))}."
            )
        kept += [
            f"Kept the stored “{old}” of “{flow}” ({units.counted(old.turns, 'turn')}, "
            f"{units.size(old.size)}): this import is shorter "
            f"({units.counted(len(new.history.turns), 'turn')}, {units.size(new.history.size)}). "
            "To replace it, delete the flow first."
            for old, new in shorter
        ]
    notify(request, messages.SUCCESS, [" ".join(done)] if 0 < len(done) < 4 else done)
    notify(request, messages.WARNING, kept)
