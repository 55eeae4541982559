"""The request that the verdict is about, as the workbench names, links and explains it."""

from typing import NamedTuple

from summarizer.analysis.deciding_call import deciding_request, the_sum, why_settings_do_not_help
from summarizer.analysis.exchange_kinds import exchange_kinds, kind_of
from summarizer.analysis.headline import request_name
from summarizer.analysis.report import Report

_LEADS = {"crash": "The crash comes after", "record": "The request that failed is"}


class VerdictCall(NamedTuple):
    lead: str  # what the sentence says before the link
    name: str
    query: str  # that opens it
    explanation: str


def verdict_call(report: Report) -> VerdictCall | None:
    analysis, verdict = report.analysis, report.verdict
    if not (request := deciding_request(analysis, verdict)):
        return None
    series = request.series
    if series.chain and not series.is_exchange:
        query = f"chain={series.chain.chain.id}&call={request.place + 1}"
    else:
        kind = exchange_kinds(analysis)[kind_of(series)]
        query = f"exchange={kind.key}.{kind.number_of(request)}"
    usual = f"The {'largest' if series.requests.serving.room is None else 'tightest'} request is"
    cause = "record" if verdict.cause == "error" else verdict.cause
    explanation = f"{the_sum(request)} {why_settings_do_not_help(request)}".strip()
    name = request_name(analysis, series, request.place)
    return VerdictCall(_LEADS.get(cause, usual), name, query, explanation)
