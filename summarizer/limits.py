"""Every limit on input. The table in docs/deployment.md is checked against this one."""

from typing import NamedTuple

from summarizer.errors import InputError

KB = 1024
MB = 1024 * KB
GB = 1024 * MB


class LimitError(InputError):
    """Input past a stated limit."""


class Limit(NamedTuple):
    what: str
    most: int
    unit: str

    @property
    def amount(self) -> str:
        if self.unit != "bytes":
            return f"{self.most:,} {self.unit}".strip()
        if self.most >= GB:
            return f"{self.most // GB} GB"
        return f"{self.most // MB} MB" if self.most >= MB else f"{self.most // KB} KB"

    def refusal(self) -> LimitError:
        return LimitError(f"{self.what} is over the limit of {self.amount}")

    def check(self, value: int) -> None:
        if value > self.most:
            raise self.refusal()


UPLOAD = Limit("the size of the upload", 8 * GB, "bytes")
BACKUP = Limit("the size of a whole backup after unzipping", 16 * GB, "bytes")
UNZIPPED = Limit("the size of the data to import after unzipping", 512 * MB, "bytes")
RECORD = Limit("the size of one row or message", 128 * MB, "bytes")
RECORD_VALUES = Limit("the number of JSON values in one row", 3_000_000, "")
NESTING = Limit("the nesting of JSON", 200, "levels")
TURNS = Limit("the length of a chain", 100_000, "turns")
SECTIONS = Limit("the number of human messages in a chain", 10_000, "")
MESSAGES = Limit("the number of messages in one import", 1_000_000, "")
CHAINS = Limit("the number of chains in one import", 10_000, "")
ENV_FILE = Limit("the size of a .env file", 256 * KB, "bytes")
PROVIDER_CONFIG = Limit("the size of a provider's configuration", 256 * KB, "bytes")
START_FILES = Limit("the size of a .env and a configuration together", 512 * KB, "bytes")
PROVIDER_ALIASES = Limit("the size of YAML with its aliases written out", 512 * KB, "bytes")
PROVIDER_NESTING = Limit("the nesting of YAML", 32, "levels")
FLOWS = Limit("the number of flows in one search or comparison", 500, "")
NUMBER = Limit("the value of a setting", 2**31 - 1, "")
APPEND = Limit("the size of an API request", 128 * MB, "bytes")
EVENTS = Limit("the number of events in one batch", 10_000, "")
ANSWER = Limit("the size of an endpoint's answer", 16 * MB, "bytes")
TOKENIZER = Limit("the size of a tokenizer.json", 64 * MB, "bytes")
REQUESTS = Limit("the rate of requests from one client", 12_000, "a minute")
LOGINS = Limit("the rate of login attempts from one client", 20, "a minute")


class Meter:
    """Adds up amounts, and refuses once they pass a limit."""

    def __init__(self, limit: Limit) -> None:
        self.limit = limit
        self.total = 0

    def add(self, amount: int) -> None:
        self.total += amount
        self.limit.check(self.total)


class Budget:
    """What one import has taken so far."""

    def __init__(self) -> None:
        self.messages = self.chains = self.size = 0

    def spend(self, messages: int = 0, chains: int = 0, size: int = 0) -> None:
        self.messages += messages
        self.chains += chains
        self.size += size
        MESSAGES.check(self.messages)
        CHAINS.check(self.chains)
        UNZIPPED.check(self.size)
