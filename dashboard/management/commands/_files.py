"""What `replay` and `recommend` share: the files, the options, and exit status 2."""

import difflib
import sys
from argparse import ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import IO, Any, NoReturn

from django.core.management.base import BaseCommand, CommandParser

from summarizer import catalogue, envfile, limits, units
from summarizer.analysis.scenario import Chain, Scenario
from summarizer.assumptions import NUMBERS, Assumptions
from summarizer.errors import InputError, located
from summarizer.parsing import parse_flow
from summarizer.rebuild.files import read_files
from summarizer.settings import DEFAULT_PRESET, Preset
from summarizer.tokens.tokenizer import TokenCounter, read_definition


class FilesCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def report(self, chains: list[Chain], scenario: Scenario, options: dict[str, Any]) -> None:
        raise NotImplementedError

    def add_arguments(self, parser: CommandParser) -> None:
        parser.error = self.refuse  # type: ignore[method-assign]
        add = parser.add_argument
        add("files", nargs="+", metavar="FILE", help="chains or msgchains exports, gzipped or not")
        add("--env", metavar="FILE", help="the settings (default: PentAGI's)")
        add("--flow", type=int, metavar="ID", help="one flow of an export (default: all)")
        add(
            "--agent",
            choices=catalogue.AGENTS,
            default=catalogue.DEFAULT_AGENT,
            metavar="TYPE",
            help="for a file that does not say: %(choices)s (default: %(default)s)",
        )
        target = parser.add_mutually_exclusive_group().add_argument
        target("--model", metavar="PROVIDER/NAME", help="from the catalogue; or just a provider")
        target("--window", type=_between(1, limits.NUMBER.most), metavar="TOKENS")
        add(
            "--no-guard", action="store_true", help="PentAGI does not know the window, as on Ollama"
        )
        for number in NUMBERS:
            add(
                "--" + number.name.replace("_", "-"),
                type=_between(number.least, number.most),
                metavar="N" if number.is_whole else "X",
                help=f"{number.label} (default: measured, or {number.assumed or 'by agent'})",
            )
        add("--restore", action=BooleanOptionalAction, help="(default: by agent)")
        add("--tokenizer", metavar="NAME", help="a Hugging Face model, or a tokenizer.json")

    def handle(self, *_: Any, **options: Any) -> None:
        try:
            typed = Assumptions(**{each.name: options[each.name] for each in fields(Assumptions)})
            preset, warnings = _preset(options["env"])
            scenario = Scenario(preset, _lineup(options), typed)
            chains = _chains(options)
        except InputError as error:
            self.refuse(str(error))
        except OSError as error:
            self.refuse(f"{units.one_line(str(error.filename))}: {error.strerror}")
        for warning in warnings:
            self.stderr.write(f"warning: {warning}")
        self.report(chains, scenario, options)

    def refuse(self, message: str) -> NoReturn:
        self.stderr.write(f"error: {message}")
        sys.exit(2)


def _between(least: float, most: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        value = type(least)(text)
        if not least <= value <= most:
            raise ArgumentTypeError(f"must be from {least} to {most}")
        return value

    return number


def _preset(path: str | None) -> tuple[Preset, list[str]]:
    if path is None:
        return DEFAULT_PRESET, []
    with located(path), open(path, "rb") as source:
        found = envfile.read(source.read(limits.ENV_FILE.most + 1))
    return found.preset, [f"{path}: {warning}" for warning in found.warnings]


def _lineup(options: dict[str, Any]) -> catalogue.Lineup:
    if options["window"]:
        return catalogue.with_window(options["window"], guard=not options["no_guard"])
    if options["no_guard"]:
        raise InputError("--no-guard goes with --window")
    name = options["model"]
    if name is None:
        return catalogue.NO_WINDOW
    if name not in catalogue.LINEUPS:
        close = difflib.get_close_matches(name, catalogue.LINEUPS, n=3, cutoff=0.5)
        hint = f"Close: {', '.join(close)}. " if close else ""
        raise InputError(f"the catalogue has no model {name}. {hint}For another, give --window.")
    return catalogue.LINEUPS[name]


def _opened(paths: list[str]) -> Iterator[tuple[str, IO[bytes]]]:
    for path in paths:
        with located(path):
            limits.UPLOAD.check(Path(path).stat().st_size)
        with open(path, "rb") as source:
            yield path, source


def _chains(options: dict[str, Any]) -> list[Chain]:
    flows = read_files(_opened(options["files"]))
    chosen = [flow for flow in flows if options["flow"] in (None, flow.flow_id)]
    if not chosen:
        ids = ", ".join(str(flow.flow_id) for flow in flows[:20] if flow.flow_id is not None)
        raise InputError(f"there is no flow {options['flow']}. The files have: {ids or 'no ids'}")
    counter = None
    if options["tokenizer"]:
        with located("--tokenizer"):
            counter = TokenCounter(read_definition(options["tokenizer"]))
    count = counter.count if counter else None
    return [chain for flow in chosen for chain in parse_flow(flow, options["agent"], count).chains]
