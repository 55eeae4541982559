"""Prints the table in docs/speed.md. Name some parts to run only those."""

import argparse
from contextlib import nullcontext

from tests.bench import (
    browser,
    changes,
    engine,
    imports,
    listing,
    live,
    memory,
    released,
    searching,
    tokens,
)

PARTS = {
    "engine": engine.measure,
    "changes": changes.measure,
    "browser": browser.measure,
    "compare": changes.measure_compare,
    "imports": imports.measure,
    "listing": listing.measure,
    "live": live.measure,
    "memory": memory.measure,
    "searching": searching.measure,
    "tokens": tokens.measure,
    "unseen": searching.measure_unseen,
}
# These reach the product only through routes that the last release has too.
COMPARED = {"browser", "compare", "memory", "searching"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    chosen = parser.parse_args().parts or PARTS
    if unknown := {*chosen} - {*PARTS}:
        parser.error(f"no such part: {', '.join(unknown)}")
    print("| What | Target | Last release | Now |\n|---|---|---|---|")
    with released.installed() if COMPARED & {*chosen} else nullcontext() as program:
        for name in chosen:
            before = {}
            if program and name in COMPARED:
                before = released.measured_with(program, PARTS[name])
            for what, target, now in PARTS[name]():
                print(f"| {what} | {target} | {before.get(what, '–')} | {now} |", flush=True)


main()
