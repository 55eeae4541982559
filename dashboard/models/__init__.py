from dashboard.models.choices import OwnModel, RememberedWindow, SavedPreset, Tokenizer
from dashboard.models.connections import Connection
from dashboard.models.derived import DerivedValue, StoredCalibration
from dashboard.models.flows import Chain, Flow, Message
from dashboard.models.jobs import Answer, Job
from dashboard.models.listed_verdicts import FlowLine
from dashboard.models.streams import (
    ApiToken,
    Retention,
    TracedChain,
    TracedFlow,
    TracedObservation,
    TracedText,
)

__all__ = [
    "Answer",
    "ApiToken",
    "Chain",
    "Connection",
    "DerivedValue",
    "Flow",
    "FlowLine",
    "Job",
    "Message",
    "OwnModel",
    "RememberedWindow",
    "Retention",
    "SavedPreset",
    "StoredCalibration",
    "Tokenizer",
    "TracedChain",
    "TracedFlow",
    "TracedObservation",
    "TracedText",
]
