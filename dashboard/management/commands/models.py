"""`chaintune models`: lists the catalogue of hosted models."""

from typing import Any

from django.core.management.base import CommandParser

from dashboard.management.commands._files import FilesCommand
from summarizer import units
from summarizer.analysis.output.as_text import table
from summarizer.pentagi import model_names as lookup
from summarizer.pentagi.catalogue import MODELS, Model

_HEADINGS = ("Model", "Window", "Input limit", "Input", "Output", "Cache read", "Dearer above")
_LEGEND = (
    "Sizes are tokens, and prices are US dollars for a million tokens. A prompt may not pass the\n"
    "input limit. One longer than “Dearer above” costs more than is listed."
)


class Command(FilesCommand):
    help = "List the catalogue's models, with their windows and prices."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("text", nargs="?", default="", metavar="TEXT", help="part of a name")

    def handle(self, *_: Any, text: str, **options: Any) -> None:
        found = [model for key, model in MODELS.items() if text.strip().lower() in key.lower()]
        # A hosted namesake's window is not that of a model on the operator's own server.
        if not found or lookup.looks_self_hosted(text):
            self.refuse(_not_found(text))
        self.stdout.write(table([_HEADINGS, *map(_row, found)]))
        self.stdout.write(f"\n{_LEGEND}")


def _row(model: Model) -> tuple[str, ...]:
    paid = model.prices
    prices = (paid.input, paid.output, paid.cache_read) if paid else (None, None, None)
    return (
        model.label,
        _tokens(model.window) or "unknown",
        _tokens(model.input_limit),
        *("" if price is None else f"{price:.3f}".removesuffix("0") for price in prices),
        _tokens(model.price_tier),
    )


def _tokens(count: int | None) -> str:
    return f"{count:,}" if count else ""


def _not_found(text: str) -> str:
    missing = f"the catalogue has no model “{units.one_line(text)}”."
    if lookup.looks_self_hosted(text):
        return (
            f"{missing} That looks like a model that you serve yourself, so its window is the one "
            "that your server was started with. Give that served window with --window TOKENS."
        )
    near = lookup.suggestions(text, MODELS)
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    return f"{missing}{hint} For a model that is not listed, give --window TOKENS."
