"""The two jobs for the operator's own server: counting flows' tokens, and trying a verdict."""

import hashlib
from typing import Any

import msgspec

from dashboard.connectors.model_servers.api import Api
from dashboard.connectors.model_servers.counter import ServerCounter
from dashboard.connectors.model_servers.discovery import ModelServer, discover
from dashboard.connectors.model_servers.trial import try_on
from dashboard.jobs.lifecycle import Progress
from dashboard.models import Chain, Job, Tokenizer
from dashboard.storage.token_counts import StoredCounts, forget, store
from summarizer import units
from summarizer.advice.server_trial import ServerTrial
from summarizer.tokens.counting import Counting


def count(job: Job, progress: Progress) -> Any:
    """Count what this server has not counted before. Each count is stored as it comes."""
    server = _server_of(job, progress)
    counter = ServerCounter(server, job.options["model"])
    tokenizer = _tokenizer_for(server, counter.counting)
    chains = Chain.objects.filter(flow__in=job.options["flows"]).order_by("pk")
    stored = [StoredCounts(chain, tokenizer) for chain in chains]
    total, done = sum(counts.missing for counts in stored), 0
    for counts in stored:
        for row in counts.count_missing(counter):
            store([row])
            done += 1
            progress(done / total)
    return {"tokenizer": tokenizer.pk}


def try_request(job: Job, progress: Progress) -> Any:
    trial = msgspec.convert(job.options["trial"], ServerTrial)
    server = _server_of(job, progress)
    progress.check()  # nothing is sent after a cancel
    return msgspec.to_builtins(try_on(server, trial))


def _server_of(job: Job, progress: Progress) -> ModelServer:
    return discover(Api(job.options["url"], job.api_key, progress.check))


def _tokenizer_for(server: ModelServer, counting: Counting) -> Tokenizer:
    """Find the row that this server's counts go by, or make it.

    Another vocabulary or chat template counts the samples differently, and so gets a new row.
    """
    name = f"{units.one_line(counting.model, 90)} at {units.one_line(server.api.root, 90)}"
    digest = hashlib.sha256(msgspec.json.encode([server.api.root, counting])).hexdigest()[:32]
    for outdated in Tokenizer.objects.filter(name=name, server__isnull=False).exclude(
        digest=digest
    ):
        forget(outdated)
    fields = {"name": name, "definition": b"", "server": msgspec.to_builtins(counting)}
    return Tokenizer.objects.get_or_create(fields, digest=digest)[0]
