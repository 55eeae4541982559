"""The one table of the summarizer's variables. Forms, .env files and the search all read it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from summarizer import limits, units
from summarizer.errors import InputError

Role = Literal["agent", "assistant"]
ROLES: tuple[Role, ...] = ("agent", "assistant")


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """The settings of one role: the agents or the assistant. The defaults are the agents'."""

    preserve_last: bool = True
    last_sec_bytes: int = 51200
    max_bp_bytes: int = 16384
    max_qa_sections: int = 10
    max_qa_bytes: int = 65536
    keep_qa_sections: int = 1
    use_qa: bool = True
    sum_human_in_qa: bool = False


AGENT_DEFAULTS = Settings()
ASSISTANT_DEFAULTS = Settings(
    last_sec_bytes=76800, max_qa_sections=7, max_qa_bytes=76800, keep_qa_sections=3
)


@dataclass(frozen=True)
class Setting:
    """One field of `Settings`, with the end of its variables' names and its help text."""

    field: str
    suffix: str
    label: str
    help: str
    installer_range: tuple[int, int] | None = None
    needs: str | None = None  # the switch without which this setting has no effect
    for_assistant: bool = True

    @property
    def is_switch(self) -> bool:
        return self.installer_range is None

    @property
    def is_size(self) -> bool:
        return self.field.endswith("_bytes")


SETTINGS = (
    Setting(
        "preserve_last",
        "PRESERVE_LAST",
        "Limit recent sections",
        "When true, recent sections are limited. When false, they grow freely.",
    ),
    Setting(
        "last_sec_bytes",
        "LAST_SEC_BYTES",
        "Recent section",
        "Past this size, prompt included, a recent section's oldest turns are summarized.",
        (1024, 1048576),
        needs="preserve_last",
    ),
    Setting(
        "max_bp_bytes",
        "MAX_BP_BYTES",
        "Single turn",
        "A larger turn is summarized as soon as it is no longer the newest.",
        (512, 1048576),
        needs="preserve_last",
    ),
    Setting(
        "keep_qa_sections",
        "KEEP_QA_SECTIONS",
        "Recent sections kept",
        "This many sections count as recent. Each older one becomes one summary.",
        (1, 20),
    ),
    Setting(
        "use_qa",
        "USE_QA",
        "Merge old sections",
        "Merges the oldest sections into one when the chain passes a limit below.",
        for_assistant=False,
    ),
    Setting(
        "max_qa_sections",
        "MAX_QA_SECTIONS",
        "Sections before a merge",
        "With more sections than this, the oldest are merged.",
        (1, 50),
        needs="use_qa",
    ),
    Setting(
        "max_qa_bytes",
        "MAX_QA_BYTES",
        "Chain size before a merge",
        "In a larger chain the oldest sections are merged. Recent ones never are.",
        (1024, 524288),
        needs="use_qa",
    ),
    Setting(
        "sum_human_in_qa",
        "SUM_MSG_HUMAN_IN_QA",
        "Summarize merged requests",
        "A merge also summarizes the human messages, for one more call.",
        needs="use_qa",
        for_assistant=False,
    ),
)

TRUE = ("1", "t", "T", "true", "True", "TRUE")
FALSE = ("0", "f", "F", "false", "False", "FALSE")


@dataclass(frozen=True)
class Variable:
    """One environment variable: a setting, for one role."""

    name: str
    role: Role
    setting: Setting

    @property
    def default(self) -> int:
        return DEFAULT_PRESET[self]

    def parse(self, text: str) -> int:
        """Read a value as PentAGI does. If PentAGI would refuse it, raise and say what to write."""
        if not text:
            return self.default
        # More than a slip of the pen may be the next line, and hold a key.
        is_slip = re.fullmatch(r"[^=:]{1,12}|[0-9,._ ]{1,24}", text)
        shown = f"“{units.one_line(text)}”" if is_slip else "this value"
        if self.setting.is_switch:
            if text not in TRUE + FALSE:
                raise InputError(f"PentAGI would not start with {shown}. Write true or false.")
            return text in TRUE
        if not re.fullmatch(r"[+-]?[0-9]+", text):
            raise InputError(f"PentAGI would not start with {shown}. {_number_mend(text[:24])}")
        if len(text) > 20 or abs(int(text)) > limits.NUMBER.most:
            raise InputError(f"{shown} is over the limit of {limits.NUMBER.amount}.")
        return int(text)

    def spell(self, value: int) -> str:
        return str(bool(value)).lower() if self.setting.is_switch else str(value)

    def in_range(self, value: int) -> bool:
        span = self.setting.installer_range
        return span is None or span[0] <= value <= span[1]


def _number_mend(text: str) -> str:
    if sized := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([km])i?b?", text.lower()):
        return f"Write {round(float(sized[1]) * (limits.KB if sized[2] == 'k' else limits.MB))}."
    if re.fullmatch(r"[0-9]{1,3}([,._ ][0-9]{3})+", text):
        return f"Write {re.sub('[^0-9]', '', text)}."
    return "Write a whole number, in digits only."


VARIABLES = (
    *(Variable(f"SUMMARIZER_{setting.suffix}", "agent", setting) for setting in SETTINGS),
    *(
        Variable(f"ASSISTANT_SUMMARIZER_{setting.suffix}", "assistant", setting)
        for setting in SETTINGS
        if setting.for_assistant
    ),
)
BY_NAME = {variable.name: variable for variable in VARIABLES}


def variables_of(role: Role) -> list[Variable]:
    return [variable for variable in VARIABLES if variable.role == role]


def with_value(settings: Settings, field: str, value: Any) -> Settings:
    return replace(settings, **{field: value})


def effective(settings: Settings) -> Settings:
    """Return the settings that PentAGI really uses.

    It replaces a number under 1 by the agents' default, for the assistant too.
    """
    for setting in SETTINGS:
        if not setting.is_switch and getattr(settings, setting.field) <= 0:
            settings = with_value(settings, setting.field, getattr(AGENT_DEFAULTS, setting.field))
    return settings


@dataclass(frozen=True)
class Preset:
    """The value of every variable, as it was typed."""

    agent: Settings = AGENT_DEFAULTS
    assistant: Settings = ASSISTANT_DEFAULTS

    @classmethod
    def from_values(cls, values: Mapping[str, int]) -> "Preset":
        by_role: dict[Role, dict[str, Any]] = {role: {} for role in ROLES}
        for name, value in values.items():
            by_role[BY_NAME[name].role][BY_NAME[name].setting.field] = value
        agent = replace(AGENT_DEFAULTS, **by_role["agent"])
        return cls(agent, replace(ASSISTANT_DEFAULTS, **by_role["assistant"]))

    def of(self, role: Role) -> Settings:
        return self.agent if role == "agent" else self.assistant

    def with_role(self, role: Role, settings: Settings) -> "Preset":
        return Preset(settings, self.assistant) if role == "agent" else Preset(self.agent, settings)

    def __getitem__(self, variable: Variable) -> int:
        value: int = getattr(self.of(variable.role), variable.setting.field)
        return value

    def values(self) -> dict[str, int]:
        return {variable.name: self[variable] for variable in VARIABLES}

    def changes_from(self, other: "Preset") -> list[Variable]:
        return [variable for variable in VARIABLES if self[variable] != other[variable]]


DEFAULT_PRESET = Preset()
