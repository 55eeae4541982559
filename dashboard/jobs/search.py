from typing import Any

import msgspec
from django.http import QueryDict

from dashboard.jobs.lifecycle import Progress
from dashboard.models import Flow, Job
from dashboard.state import State
from dashboard.storage.loading import load_chains
from summarizer.analysis.recommend import Recommendation, recommend
from summarizer.analysis.scenario import Chain


def run(job: Job, progress: Progress) -> Any:
    state = State(job.flow, QueryDict(job.query)).checked()
    return msgspec.to_builtins(recommend(searched_chains(job, state), state.scenario, progress))


def searched_chains(job: Job, state: State) -> list[Chain]:
    flows = Flow.objects.filter(pk__in=job.options["flows"]).order_by("pk")
    return [chain for flow in flows for chain in load_chains(flow, state.tokenizer)]


def recommendation(job: Job) -> Recommendation:
    return msgspec.convert(job.result, Recommendation)
