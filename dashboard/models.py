import hashlib
import uuid

from django.db import models
from django.urls import reverse

from summarizer import catalogue
from summarizer.analysis.scenario import chain_label
from summarizer.settings import Preset


class Connection(models.Model):
    """A PentAGI database. Following needs the password after a restart, so it is kept."""

    label = models.CharField(max_length=400)
    url = models.TextField()
    schema = models.CharField(max_length=63)

    def __str__(self) -> str:
        return self.label


class Flow(models.Model):
    class Source(models.TextChoices):
        FILE = "file"
        SAMPLE = "sample", "Synthetic sample"
        DATABASE = "database"
        STREAM = "stream"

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
    adopted_summary_bytes = models.PositiveIntegerField(null=True)  # from a run with a real model

    connection = models.ForeignKey(Connection, models.SET_NULL, null=True)
    following = models.BooleanField(default=False)
    rows_stamp = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("workbench", args=[self.pk])

    @property
    def is_live(self) -> bool:
        return self.source == self.Source.STREAM or (self.following and bool(self.connection_id))

    def touch(self, *changed: str) -> None:
        """Save these fields, and tell open pages that there is something new."""
        self.revision = uuid.uuid4()
        self.save(update_fields=[*changed, "revision", "updated"])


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

    class Meta:
        constraints = [models.UniqueConstraint("flow", "key", name="one_chain_per_key")]

    def __str__(self) -> str:
        return chain_label(self.key, self.agent, self.task_id)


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


class Reading(models.Model):
    """Something slow to work out from a message's text: its facts, or its tokens."""

    chain = models.ForeignKey(Chain, models.CASCADE, db_index=False)
    kind = models.CharField(max_length=40)
    digest = models.BigIntegerField()
    value = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint("chain", "kind", "digest", name="one_reading")]

    def __str__(self) -> str:
        return self.kind


class SavedPreset(models.Model):
    name = models.CharField(max_length=60, unique=True)
    values = models.JSONField()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def preset(self) -> Preset:
        return Preset.from_values(self.values)


class OwnModel(models.Model):
    PREFIX = "own/"

    name = models.CharField(max_length=200, unique=True)
    window = models.PositiveIntegerField()
    guard_window = models.PositiveIntegerField(null=True, blank=True)
    max_tokens = models.PositiveIntegerField(null=True, blank=True)
    bytes_per_token = models.FloatField(null=True, blank=True)
    input_price = models.FloatField(null=True, blank=True)
    output_price = models.FloatField(null=True, blank=True)
    cache_read_price = models.FloatField(null=True, blank=True)
    cache_write_price = models.FloatField(null=True, blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def lineup(self) -> catalogue.Lineup:
        prices = None
        if self.input_price is not None and self.output_price is not None:
            prices = catalogue.Prices(
                self.input_price, self.output_price, self.cache_read_price, self.cache_write_price
            )
        model = catalogue.Model(
            self.name,
            self.window,
            self.guard_window,
            prices,
            max_tokens=self.max_tokens,
            bytes_per_token=self.bytes_per_token,
        )
        return catalogue.Lineup(model)


class Tokenizer(models.Model):
    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=32, unique=True)
    definition = models.BinaryField()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class ApiToken(models.Model):
    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode()).hexdigest()


class Job(models.Model):
    """The task queue has no progress and no cancel, so this row holds them."""

    class Kind(models.TextChoices):
        SEARCH = "search"
        MODEL = "model"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    flow = models.ForeignKey(Flow, models.CASCADE, related_name="jobs")
    chain = models.ForeignKey(Chain, models.CASCADE, null=True, related_name="jobs")
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempt = models.PositiveIntegerField(default=0)  # tells a worker that it has been replaced
    created = models.DateTimeField(auto_now_add=True)
    heartbeat = models.DateTimeField(auto_now_add=True)
    progress = models.FloatField(default=0)
    query = models.TextField()  # the workbench's state when it was started
    options = models.JSONField(default=dict)
    api_key = models.TextField(blank=True)  # kept for a restart, and erased when the job ends
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.kind} job {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)


class Answer(models.Model):
    """What a model said to one prompt, so that the prompt is never sent again."""

    chain = models.ForeignKey(Chain, models.CASCADE, db_index=False)
    digest = models.CharField(max_length=64)  # of the endpoint, the model and the prompt
    text = models.BinaryField()
    refusal = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint("chain", "digest", name="one_answer_per_prompt")]

    def __str__(self) -> str:
        return f"answer {self.pk}"
