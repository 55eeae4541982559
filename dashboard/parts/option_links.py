"""Links that open one option of a recommendation, with its changes listed."""

from dashboard.state.links import Links
from dashboard.state.page import Page
from summarizer.advice.recommendation import Option
from summarizer.deployment.changes import Change
from summarizer.deployment.differences import changes_of, diff
from summarizer.deployment.scenario import chooses_a_hosted_model


def links_to_option(page: Page, option: Option) -> Links:
    """Make links that name the page's base, and add only the option's values that differ."""
    links = page.links.on_base(page.query.base)
    if option.window:
        links = on_window(page, links, option.window)
    elif option.model:
        links = links.with_changes([Change("model", option.model)])
    untuned = option.before_tuning(page.analysis.scenario)
    tuned = option.outcome.applied_to(untuned)
    # Flows that are taken as they ran may differ among themselves.
    flows = page.flows[:1] if untuned.base else page.flows
    rows = [
        row
        for flow in flows
        for row in diff(untuned.deployment_of(flow), tuned.deployment_of(flow))
    ]
    return links.with_changes(changes_of(rows))


def on_window(page: Page, links: Links, window: int) -> Links:
    """Link to the page's models, as the operator would serve them with that window."""
    links = links.with_changes([Change("window", str(window))])
    if any(map(chooses_a_hosted_model, page.scenario.changes)):
        return Links(links.flow_id, {k: v for k, v in links.params.items() if k != "model"})
    return links
