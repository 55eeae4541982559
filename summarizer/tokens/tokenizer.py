"""Real token counts, with the optional `tokenizers` package."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from summarizer import limits, units
from summarizer.chains.messages import Json, parts_of, text_of
from summarizer.errors import InputError
from summarizer.tokens.counting import BY_TOKENIZER, Count

MISSING = (
    "Counting tokens needs the extra “tokens”. In the checkout, run pip install '.[tokens]' with "
    "the pip that installed Chaintune (after `make run`, .venv/bin/pip), and restart."
)


def is_available() -> bool:
    return find_spec("tokenizers") is not None


def read_definition(name_or_path: str) -> bytes:
    """Read a tokenizer.json, a folder that holds one, or that of a Hugging Face model."""
    path = Path(name_or_path)
    if not path.exists() and path.suffix != ".json":
        return download_definition(name_or_path)
    path = path / "tokenizer.json" if path.is_dir() else path
    limits.TOKENIZER.check(path.stat().st_size)
    return path.read_bytes()


def download_definition(model: str) -> bytes:
    library = _library()
    try:
        definition: str = library.from_pretrained(model).to_str()
    except Exception as error:  # the hub's client has many errors, and no common base
        raise InputError(
            f"Could not get a tokenizer for “{units.one_line(model, 80)}” from Hugging Face "
            f"({type(error).__name__}). Check the name, or give its tokenizer.json."
        ) from None
    return definition.encode()


class TokenCounter:
    """A `Counter` that knows a model's vocabulary, but not its chat template."""

    counting = BY_TOKENIZER

    def __init__(self, definition: bytes) -> None:
        library = _library()
        try:
            self._tokenizer = library.from_str(definition.decode("utf-8-sig")).compile()
        except ValueError:
            raise InputError("This is not a tokenizer.json.") from None

    def tokens_in(self, text: str) -> int:
        # Some tokenizers ship with truncation or padding on, which would falsify the count.
        encoding = self._tokenizer.encode(
            units.encodable(text), add_special_tokens=False, padding=None, truncation=None
        )
        return len(encoding.ids)

    def count(self, stored: Json) -> Count:
        return Count(self.tokens_in(text_of(parts_of(stored))))

    def count_schemas(self, tools: bytes) -> int:
        """Leave schemas to the estimate, since each template spells them in its own way."""
        return 0


def _library() -> Any:
    if not is_available():
        raise InputError(MISSING)
    return import_module("tokenizers").Tokenizer
