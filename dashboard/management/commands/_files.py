"""What the commands on files share: reading them, and exit status 2."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NoReturn

from django.core.management.base import BaseCommand, CommandParser

from summarizer import limits, units
from summarizer.deployment import envfile
from summarizer.errors import InputError, located
from summarizer.flows.parsed import ParsedFlow
from summarizer.flows.recordings import FlowRecording
from summarizer.intake.backups.commands import HOW_TO_DUMP_LESS
from summarizer.intake.files import read_files
from summarizer.intake.parsing import parse_flow
from summarizer.pentagi import catalogue
from summarizer.tokens.counting import Counter
from summarizer.tokens.tokenizer import TokenCounter, read_definition

Options = dict[str, Any]


class FilesCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }
    files_needed = "+"
    takes_env = True
    takes_agent = False
    is_strict = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.error = self.refuse  # type: ignore[method-assign]
        add = parser.add_argument
        add("files", nargs=self.files_needed, metavar="FILE", help="exports, traces or chains")
        if self.takes_env:
            add("--env", metavar="FILE", help="the settings (default: as each flow ran)")
        if self.takes_agent:
            add(
                "--agent",
                choices=catalogue.AGENTS,
                metavar="TYPE",
                help="for a file that does not say: %(choices)s "
                f"(default: {catalogue.DEFAULT_AGENT})",
            )
        add("--strict", action="store_true", help="make a warning about a given file an error")
        add("--flow", type=int, metavar="ID", help="one flow of an export (default: all)")

    def read_env(self, options: Options) -> envfile.EnvFile | None:
        if (path := options["env"]) is None:
            return None
        with located(path):
            found = envfile.read(read_capped(path, limits.ENV_FILE))
        for warning in found.warnings:
            self.warn_of_file(f"{path}: {warning}")
        return found

    def read_recordings(self, options: Options) -> list[FlowRecording]:
        flows = read_files(_opened(options["files"]), self.warn_of_file)
        chosen = [flow for flow in flows if options["flow"] in (None, flow.flow_id)]
        if not chosen:
            ids = ", ".join(str(flow.flow_id) for flow in flows[:20] if flow.flow_id is not None)
            raise InputError(
                f"there is no flow {options['flow']}. The files have: {ids or 'no ids'}"
            )
        if options.get("agent") and all(chain.agent for flow in chosen for chain in flow.chains):
            self.warn("--agent is ignored, since these files name each chain's agent")
        return chosen

    def read_flows(self, options: Options) -> list[ParsedFlow]:
        return self.parsed(self.read_recordings(options), options)

    def parsed(
        self, recordings: list[FlowRecording], options: Options, counter: Counter | None = None
    ) -> list[ParsedFlow]:
        """Parse the flows. Their tokens are counted by `counter`, or else by any --tokenizer."""
        if options.get("tokenizer") and not counter:
            with located("--tokenizer"):
                counter = TokenCounter(read_definition(options["tokenizer"]))
        agent = options.get("agent") or catalogue.DEFAULT_AGENT
        return [parse_flow(flow, agent, counter) for flow in recordings]

    def execute(self, *args: Any, **options: Any) -> None:
        self.is_strict = options.get("strict", False)
        try:
            super().execute(*args, **options)
        except InputError as error:
            self.refuse(str(error))
        except OSError as error:
            self.refuse(f"{units.one_line(str(error.filename or 'output'))}: {error.strerror}")

    def warn(self, message: str) -> None:
        self.stderr.write(f"warning: {message}")

    def warn_of_file(self, message: str) -> None:
        if self.is_strict:
            self.refuse(message)
        self.warn(message)

    def refuse(self, message: str) -> NoReturn:
        self.stderr.write(f"error: {message}")
        sys.exit(2)


def read_capped(path: str, limit: limits.Limit) -> bytes:
    """Read at most one byte more than the limit, which is enough for a reader to refuse it."""
    with open(path, "rb") as source:
        return source.read(limit.most + 1)


def _opened(paths: list[str]) -> Iterator[tuple[str, IO[bytes]]]:
    for path in paths:
        if Path(path).stat().st_size > limits.UPLOAD.most:
            raise InputError(
                f"{units.one_line(path)}: {limits.UPLOAD.refusal()}. {HOW_TO_DUMP_LESS}"
            )
        with open(path, "rb") as source:
            yield path, source
