"""The workbench shows the whole flow, the request that decides, and what a change did."""

import re

import pytest

from summarizer import units
from summarizer.pentagi.settings import BY_NAME
from tests.harness.data import DATA, as_lines, simple_chain
from tests.harness.recorded import DIED, rows_path
from tests.support.pages import HTMX, flow_of, words

LAST = "SUMMARIZER_LAST_SEC_BYTES"
BOTH = {LAST: 30000, f"ASSISTANT_{LAST}": 30000}


@pytest.fixture
def died(client):
    return flow_of(client, DIED.read_bytes()).get_absolute_url()


def test_the_overview_has_each_chain_and_each_kind_of_exchange_with_its_misfits(client, died):
    response = client.get(died)
    overview, analysis = response.context["overview"], response.context["analysis"]
    assert len(overview.chains) == 11
    assert sum(row.requests for row in overview.chains) == analysis.calls
    assert sum(row.requests for row in overview.exchanges) == analysis.single_exchanges
    over = [row.title for row in overview.chains if 'class="misfit"' in row.strip]
    assert over == ["Assistant", "Coder, task 1"]
    assert 'class="summarized"' in overview.chains[1].strip


def test_no_change_moves_a_row_or_the_charted_chain(client, died):
    def shown(**query):
        context = client.get(died, query).context
        return [row.title for row in context["overview"].chains], context["selected"].chain.label

    assert shown(**{f"ASSISTANT_{LAST}": 9000}) == shown(**{LAST: 9000}) == shown()


def test_a_click_on_a_stretch_opens_its_fullest_call(client):
    results = ["x" * (90_000 if turn == 305 else 50) for turn in range(600)]
    url = flow_of(client, as_lines(simple_chain(*results))).get_absolute_url()
    assert client.get(url, {"call": "301-310"}).context["page"].selection.params == {"call": "307"}


def test_a_summarizers_prompt_that_decides_is_named_linked_and_explained(client, died):
    response = client.get(died, BOTH)
    call = response.context["verdict_call"]
    assert call.name == "a prompt to the summarizer"
    assert "23,101 of prompt" in call.explanation
    assert "the sliders do not change it" in call.explanation
    opened = words(client.get(f"{died}call/?{call.query}&{LAST}=30000"))
    assert "23,101 of prompt, and 8,192 kept free for the answer" in opened


def test_a_prompt_that_condenses_a_chain_opens_with_the_turns_that_it_replaces(client, died):
    assert "What it replaced" in words(client.get(f"{died}call/?exchange=condensing.1"))


def test_a_refusal_is_explained_by_its_sum(client, died):
    said = words(client.get(died))
    assert "the request needed about 33,392 tokens, which is more than the window" in said
    assert "8,192 kept free for the answer), which is more than the window of 32,768" in said


def test_each_figure_has_its_change_from_the_base(client, died):
    def summaries(**query):
        stats = client.get(died, query, headers=HTMX).context["stats"]
        return next(cell for measure, _, cell in stats if measure.key == "summaries")

    assert summaries() == ("9", "", "")
    assert summaries(**BOTH) == ("27", "+18", "worse")


def test_the_flows_total_is_shown_though_the_charted_chain_has_no_summary(client, died):
    response = client.get(died)
    condensed = response.context["condensed"]
    assert (response.context["selected"].summaries, condensed.total.text) == ([], "38%")
    assert condensed.by_agent[0].name == "Coder"
    assert {step.name for step in condensed.by_step} == {"Recent section", "The fixed restore"}


def test_every_setting_is_in_view_and_a_changed_one_is_marked(client, died):
    page = client.get(died, {LAST: 30000}).text
    settings = page.partition('id="settings"')[2].partition("<details")[0]
    assert all(f'id="{name}"' in settings for name in BY_NAME)
    assert re.findall(r'class="source changed">(.*?)<', settings) == ["29.3 KB: changed from 51200"]


def test_the_settings_of_a_role_that_the_flow_lacks_do_nothing(client, url):
    assert f"ASSISTANT_{LAST}" in client.get(f"{url}findings/").context["idle"]


def test_losses_that_the_slider_caused_are_not_blamed_on_the_restore(client, died):
    def counts(**query):
        response = client.get(f"{died}findings/", query)
        return {cause: count for cause, count, _ in response.context["losses"].groups}

    before, after = counts(), counts(**BOTH)
    assert after["restore"] == before["restore"]
    assert after["settings"] == before["settings"] + 7
    assert "Looser settings can give back 4 of the 16" in words(
        client.get(f"{died}findings/", BOTH)
    )


def test_a_lost_literal_is_marked_in_its_source_and_is_in_no_address(client):
    url = flow_of(client, (DATA / "cases/look-backs.jsonl").read_bytes()).get_absolute_url()
    (loss,) = client.get(f"{url}findings/", {LAST: 12000}).context["losses"].by_settings
    call = client.get(f"{url}call/", {LAST: 12000, "call": loss.calls[0]}).text
    link = re.search(r'hx-get="([^"]*lost=[^"]*)"', call)[1].replace("&amp;", "&")
    assert "10.202" not in link
    assert "<mark>10.202.245.79</mark>" in client.get(link).text


def test_the_next_step_is_export_once_it_fits_and_export_warns_while_it_does_not(client, died):
    assert "Export these values" in words(client.get(died, BOTH))
    assert "Export these values" not in words(client.get(died))
    warning = "These values are not known to fit"
    assert warning in words(client.get(f"{died}env/", headers=HTMX))
    assert warning not in words(client.get(f"{died}env/", BOTH, headers=HTMX))


def test_tokens_are_not_called_a_cost(client, url):
    labels = [label for _, label, _ in client.get(url).context["stats"]]
    assert ("Cost" in labels, "Tokens used, as there is no price" in labels) == (False, True)


def test_an_address_keeps_its_case_in_a_sentence():
    assert units.sentence("http://127.0.0.1 did not answer") == "http://127.0.0.1 did not answer."


@pytest.mark.parametrize("page", ["", "compare/", "recommend/"])
def test_each_term_opens_an_explanation_and_each_page_has_its_help(client, page):
    text = client.get(
        flow_of(client, rows_path("refused").read_bytes()).get_absolute_url() + page
    ).text
    for target in {*re.findall(r'popovertarget="([^"]*)"', text)}:
        assert f'id="{target}"' in text
    assert client.get(re.search(r'href="(/help/[^"]*)"', text)[1]).status_code == 200


def exported(client, url, query):
    return client.get(f"{url}env/", query, headers={"HX-Request": "true"})


def test_export_repeats_the_warning_about_a_longer_run(client, died):
    query = {"max_tokens.all": 4096, "ASSISTANT_SUMMARIZER_KEEP_QA_SECTIONS": 1}
    query |= {f"{role}SUMMARIZER_LAST_SEC_BYTES": 40000 for role in ("", "ASSISTANT_")}
    response = exported(client, died, query)
    assert response.context["handover"].after.verdict.state == "fits"
    assert "a longer run would need a window of about" in words(response)


def test_a_change_is_said_to_be_needed_alone_only_if_undoing_it_alone_does_harm(client, died):
    settings = {
        "SUMMARIZER_LAST_SEC_BYTES": 36864,
        "ASSISTANT_SUMMARIZER_KEEP_QA_SECTIONS": 1,
        "ASSISTANT_SUMMARIZER_MAX_QA_BYTES": 16384,
    }
    query = settings | {"max_tokens.all": 4096}
    changes = exported(client, died, query).context["handover"].changes
    reasons = {row.name: row.reason for row in changes}
    for name in settings:
        others = {key: value for key, value in query.items() if key != name}
        fits = client.get(died, others).context["report"].verdict.state == "fits"
        assert reasons[name].startswith("Without it,") is not fits
