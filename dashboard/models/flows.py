"""Flows, their chains and their messages."""

import uuid
from datetime import timedelta

import msgspec
from django.db import models
from django.urls import reverse
from django.utils import timezone

from dashboard.models.connections import Connection
from summarizer.chains.assumptions import Assumptions
from summarizer.chains.run_log import ChainLog, FlowLog
from summarizer.flows.parsed import chain_label

# A followed flow is checked only while a page of it is open.
CHECK_LASTS = timedelta(seconds=15)


class Flow(models.Model):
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
    packed_log = models.BinaryField(default=b"{}")

    connection = models.ForeignKey(Connection, models.SET_NULL, null=True)
    following = models.BooleanField(default=False)
    rows_stamp = models.CharField(max_length=64, blank=True)
    checked = models.DateTimeField(null=True)
    problem = models.TextField(blank=True, default="")  # of the last check

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("workbench", args=[self.pk])

    @property
    def is_live(self) -> bool:
        return self.source == self.Source.STREAM or (self.following and bool(self.connection_id))

    @property
    def is_unwatched(self) -> bool:
        """Followed, but not checked lately, so nothing is known of its database."""
        return self.following and (not self.checked or timezone.now() - self.checked > CHECK_LASTS)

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
    def measured(self) -> Assumptions:
        return Assumptions(self.summary_bytes, self.bytes_per_token, id_bytes=self.id_bytes)


class Chain(models.Model):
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

    def __str__(self) -> str:
        return f"{self.role} message {self.position}"
