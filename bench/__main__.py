"""Prints the table in docs/speed.md. Name some parts to run only those."""

import argparse

from bench import (
    browser,
    changes,
    engine,
    guarantee,
    imports,
    listing,
    live,
    memory,
    searching,
    tokens,
)

PARTS = {
    "engine": engine.measure,
    "guarantee": guarantee.measure,
    "changes": changes.measure,
    "browser": browser.measure,
    "imports": imports.measure,
    "listing": listing.measure,
    "live": live.measure,
    "memory": memory.measure,
    "searching": searching.measure,
    "tokens": tokens.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    chosen = parser.parse_args().parts or PARTS
    if unknown := {*chosen} - {*PARTS}:
        parser.error(f"no such part: {', '.join(unknown)}")
    print("| What | Target | Measured |\n|---|---|---|")
    for name in chosen:
        for figure in PARTS[name]():
            print(f"| {' | '.join(figure)} |", flush=True)


main()
