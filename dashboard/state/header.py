"""What every page of a flow has above its own contents."""

from dashboard.models import Flow
from dashboard.state.page import Page

_MOST_OTHER_FLOWS = 30


def flow_context(page: Page, tab: str) -> dict[str, object]:
    """What the header of a flow's pages needs."""
    others = Flow.objects.exclude(pk=page.flow.pk).exclude(source=Flow.Source.BUILT_IN)
    return {
        "page": page,
        "flow": page.flow,
        "query": page.query,
        "state": page.links.query(),
        "tab": tab,
        "other_flows": others.order_by("-updated").only("name")[:_MOST_OTHER_FLOWS],
    }
