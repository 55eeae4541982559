"""The tables of Chaintune's own database."""

from dashboard.models.choices import SavedPreset, Tokenizer
from dashboard.models.connections import Connection
from dashboard.models.derived import DerivedValue, StoredCalibration
from dashboard.models.flows import Chain, Flow, Message
from dashboard.models.installations import Installation
from dashboard.models.jobs import Answer, Job
from dashboard.models.streams import ApiToken, TracedFlow, TracedObservation, TracedText
from dashboard.models.watching import Alert, BlindSpot, Delivery, Watch

__all__ = [
    "Alert",
    "Answer",
    "ApiToken",
    "BlindSpot",
    "Chain",
    "Connection",
    "Delivery",
    "DerivedValue",
    "Flow",
    "Installation",
    "Job",
    "Message",
    "SavedPreset",
    "StoredCalibration",
    "Tokenizer",
    "TracedFlow",
    "TracedObservation",
    "TracedText",
    "Watch",
]
