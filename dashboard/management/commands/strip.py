"""`chaintune strip`: writes flows with no text."""

from typing import Any

from dashboard.management.commands._files import FilesCommand
from summarizer.intake.parsing import parse_flow
from summarizer.intake.stripped.writing import stripped_file
from summarizer.pentagi import catalogue


class Command(FilesCommand):
    help = (
        "Print the same flows with no text, as JSON that every command and the upload read. "
        "It has sizes, counts, look-backs, the bill and the record."
    )
    takes_env = False
    takes_agent = True

    def handle(self, *_: Any, **options: Any) -> None:
        agent = options["agent"] or catalogue.DEFAULT_AGENT
        flows = [
            (
                parse_flow(recording, agent),
                [[message.outline for message in chain.messages] for chain in recording.chains],
            )
            for recording in self.read_recordings(options)
        ]
        self.stdout.write(stripped_file(flows))
