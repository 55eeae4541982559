"""Flows, their chains and their messages."""

import uuid
from collections.abc import Iterable, Mapping
from datetime import timedelta

import msgspec
from django.db import models
from django.urls import reverse
from django.utils import timezone
from msgspec import structs

from dashboard.models.connections import Connection
from dashboard.models.installations import Installation
from summarizer.chains.assumptions import Assumptions
from summarizer.flows.parsed import chain_label
from summarizer.record.run_log import ChainLog, FlowLog

SILENT_AFTER = timedelta(minutes=15)


class _Assignable:
    def assign(self, values: Mapping[str, object]) -> list[str]:
        """Set these fields, and return the names of those whose value changed."""
        changed = [name for name, value in values.items() if getattr(self, name) != value]
        for name in changed:
            setattr(self, name, values[name])
        return changed


class Flow(_Assignable, models.Model):
    class Source(models.TextChoices):
        FILE = "file"
        SAMPLE = "sample", "Synthetic sample"
        DATABASE = "database"
        STREAM = "stream"
        BUILT_IN = "built-in"

    name = models.CharField(max_length=200)
    source = models.CharField(max_length=10, choices=Source)
    pentagi_id = models.BigIntegerField(null=True, db_index=True)
    stream_key = models.CharField(max_length=100, null=True, unique=True)
    revision = models.UUIDField(default=uuid.uuid4)
    updated = models.DateTimeField(auto_now=True)

    provider = models.CharField(max_length=200, blank=True)
    model = models.CharField(max_length=200, blank=True)
    window = models.PositiveIntegerField(null=True)  # of a model that the catalogue lacks
    guard = models.BooleanField(default=False)

    summary_bytes = models.PositiveIntegerField(null=True)  # these three are measured from rows
    bytes_per_token = models.FloatField(null=True)
    id_bytes = models.PositiveIntegerField(null=True)
    # From a run with a real model. Imports leave it alone.
    adopted_summary_bytes = models.PositiveIntegerField(null=True)
    packed_log = models.BinaryField(default=b"{}")

    connection = models.ForeignKey(Connection, models.SET_NULL, null=True)
    following = models.BooleanField(default=False)
    # Tells its run from another with the same number, as after PentAGI is reinstalled.
    run_key = models.CharField(max_length=64, blank=True, default="")
    # Its revision when following began, if nothing in it was news by then.
    old_revision = models.UUIDField(null=True)
    rows_stamp = models.CharField(max_length=64, blank=True)
    problem = models.TextField(blank=True, default="")  # of the last read of its rows
    installation = models.ForeignKey(Installation, models.SET_NULL, null=True)  # if it was chosen
    traces = models.TextField(blank=True, default="")  # the run's ids, each between spaces
    rows_log = models.BinaryField(null=True)  # of an import, where the stream has `packed_log`
    is_behind = models.BooleanField(default=False)  # its chains lack its newest traced events
    # What the list says of it, kept so that thousands can be sorted without a replay.
    listed = models.JSONField(null=True)
    listed_revision = models.UUIDField(null=True)
    listed_under = models.CharField(max_length=32, blank=True, default="")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("workbench", args=[self.pk])

    @property
    def is_live(self) -> bool:
        return bool(self.stream_key) or (self.following and bool(self.connection_id))

    @property
    def is_synthetic(self) -> bool:
        return self.source in (self.Source.SAMPLE, self.Source.BUILT_IN)

    @property
    def trouble(self) -> str:
        """Why a followed flow is not up to date."""
        connection = self.connection if self.following else None
        return connection.trouble or self.problem if connection else ""

    def status_now(self, status: str) -> str:
        is_heard = self.is_live and timezone.now() - self.updated < SILENT_AFTER
        return "silent" if status == "running" and not is_heard else status

    def with_traces(self, ids: Iterable[str]) -> str:
        return "".join(f" {trace} " for trace in dict.fromkeys([*self.traces.split(), *ids]))

    def touch(self, *changed: str) -> None:
        """Save these fields, and tell open pages that there is something new."""
        self.revision = uuid.uuid4()
        self.save(update_fields=[*changed, "revision", "updated"])

    @property
    def log(self) -> FlowLog:
        return msgspec.json.decode(self.packed_log, type=FlowLog)

    @log.setter
    def log(self, log: FlowLog) -> None:
        self.packed_log = msgspec.json.encode(log)

    @property
    def whole_log(self) -> FlowLog:
        """The flow's log. If it both streamed and was imported, the fuller part of each."""
        if not self.rows_log:
            return self.log
        rows, streamed = msgspec.json.decode(self.rows_log, type=FlowLog), self.log
        is_older = len(rows.exchanges) < len(streamed.exchanges)
        return structs.replace(
            rows,
            exchanges=max(streamed.exchanges, rows.exchanges, key=len),
            failures=streamed.failures
            + tuple(
                failure
                for failure in rows.failures
                if failure.sender not in {f.sender for f in streamed.failures}
            ),
            lost_chains=streamed.lost_chains if is_older else 0,
            status="" if is_older else rows.status,
        )

    @property
    def measured(self) -> Assumptions:
        summary_bytes = self.adopted_summary_bytes or self.summary_bytes
        return Assumptions(summary_bytes, self.bytes_per_token, id_bytes=self.id_bytes)


class Chain(_Assignable, models.Model):
    flow = models.ForeignKey(Flow, models.CASCADE, related_name="chains")
    key = models.CharField(max_length=250)
    agent = models.CharField(max_length=30)
    task_id = models.BigIntegerField(null=True)
    revision = models.UUIDField(default=uuid.uuid4)

    # Totals, so that neither an append nor the list of flows reads any message.
    length = models.PositiveIntegerField(default=0)
    turns = models.PositiveIntegerField(default=0)
    humans = models.PositiveIntegerField(default=0)
    size = models.PositiveBigIntegerField(default=0)

    running = models.BooleanField(default=False)
    started = models.DateTimeField(null=True)
    opening = models.CharField(max_length=32, blank=True)
    tool_bytes = models.PositiveIntegerField(null=True)
    tools = models.BinaryField(default=b"")  # the schemas as JSON, where the source had them
    cut_prompts = models.PositiveIntegerField(default=0)
    lost_messages = models.PositiveBigIntegerField(default=0)
    inherited = models.PositiveIntegerField(default=0)
    packed_log = models.BinaryField(default=b"{}")

    # Of the last import, to tell what is new in the next from what the operator has changed.
    imported_agent = models.CharField(max_length=30, blank=True, default="")
    imported_digest = models.CharField(max_length=32, blank=True, default="")

    class Meta:
        constraints = [models.UniqueConstraint("flow", "key", name="one_chain_per_key")]

    def __str__(self) -> str:
        return chain_label(self.key, self.agent, self.task_id)

    @property
    def log(self) -> ChainLog:
        return msgspec.json.decode(self.packed_log, type=ChainLog)

    @log.setter
    def log(self, log: ChainLog) -> None:
        self.packed_log = msgspec.json.encode(log)


class Message(models.Model):
    chain = models.ForeignKey(Chain, models.CASCADE, related_name="messages", db_index=False)
    position = models.PositiveIntegerField()
    role = models.CharField(max_length=6)
    digest = models.BigIntegerField()
    outline = models.BinaryField()
    # Last, so that SQLite reads the other columns without it. Bytes, since it may hold NULs.
    body = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint("chain", "position", name="one_message_per_place")]
