"""Prints the figures in docs/speed.md. Name some parts to run only those."""

import argparse
from contextlib import nullcontext

from tests.bench import (
    changes,
    contention,
    imports,
    listing,
    live,
    memory,
    quality,
    released,
    searching,
)

# These reach the product only through routes that the last release has too.
SPEED = {
    "changes": changes.measure,
    "listing": listing.measure,
    "imports": imports.measure,
    "refusals": imports.measure_refusals,
    "live": live.measure,
    "contention": contention.measure,
    "memory": memory.measure,
}
PARTS = SPEED | {
    "searching": searching.measure,
    "tokens": quality.tokens,
    "forecast": quality.forecast,
    "look-backs": quality.look_backs,
    "unseen": quality.unseen,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--alone", action="store_true", help="leave out the last release")
    options = parser.parse_args()
    chosen = options.parts or PARTS
    if unknown := {*chosen} - {*PARTS}:
        parser.error(f"no such part: {', '.join(unknown)}")
    is_compared = not options.alone and SPEED.keys() & chosen
    print("| What | Target | Last release | Now |\n|---|---|---|---|")
    with released.installed() if is_compared else nullcontext() as program:
        for name in chosen:
            before = {}
            if program and name in SPEED:
                before = released.measured_with(program, PARTS[name])
            for what, target, now in PARTS[name]():
                print(f"| {what} | {target} | {before.get(what, '–')} | {now} |", flush=True)


main()
