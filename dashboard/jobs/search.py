from typing import Any

import msgspec
from django.http import QueryDict

from dashboard.jobs.lifecycle import Progress
from dashboard.models import Flow, Job
from dashboard.state import State
from dashboard.storage.loading import load_chains
from summarizer.analysis.recommend import Recommendation, recommend


def run(job: Job, progress: Progress) -> Any:
    state = State(job.flow, QueryDict(job.query)).checked()
    flows = Flow.objects.filter(pk__in=job.options["flows"]).order_by("pk")
    chains = [chain for flow in flows for chain in load_chains(flow, state.tokenizer)]
    return msgspec.to_builtins(recommend(chains, state.scenario, progress))


def recommendation(job: Job) -> Recommendation:
    return msgspec.convert(job.result, Recommendation)
