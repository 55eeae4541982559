"""Each call's tokens as they were billed, beside the replay's. Only a trace has them."""

from dashboard.charts import common
from dashboard.charts.common import PALETTE, TEXT, Figure
from summarizer.analysis.chain_result import ChainResult


def billed_chart(result: ChainResult, zoom: range) -> Figure | None:
    bills = [bill for bill in result.chain.log.bills if bill.first <= bill.last]
    by_turn = {bill.first: bill.usage.input for bill in bills if bill.first == bill.last}
    # A row's bill is for all its calls together, and now and then a row has only one.
    if len(by_turn) < max(2, len(bills)):
        return None
    billed = [by_turn.get(call.turn, 0) for call in result.chain.history.requests]
    if not any(billed):
        return None
    calls = common.thinned([result.calls.tokens, billed], zoom=zoom)
    data = [
        common.line("Replayed (estimate)", calls, result.calls.tokens, PALETTE[0]),
        common.line("Billed, as it ran", [call for call in calls if billed[call]], billed, TEXT)
        | {"mode": "markers", "marker": {"size": 5, "color": TEXT}},
    ]
    return common.by_call(data, result, common.amount_axis("Tokens"))
