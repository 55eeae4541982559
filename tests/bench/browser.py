"""One chain of 10,000 calls in Chromium, from an input to the frame that shows it."""

from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from playwright.sync_api import Page, sync_playwright

from tests.bench.flows import long_chain
from tests.bench.timing import Measurement, fresh_server, ms
from tests.harness.browser import launch

_TIMED_INPUT = """async ([id, value, shown]) => {
  const [input, start] = [document.getElementById(id), performance.now()];
  const text = () => document.getElementById(shown).textContent;
  const painted = () =>
    new Promise((done) => requestAnimationFrame(() => setTimeout(done, 0, text())));
  const before = text();
  input.value = value;
  input.dispatchEvent(new Event("input", { bubbles: true }));
  while ((await painted()) === before);
  return (performance.now() - start) / 1000;
}"""


def _timed(page: Page, field: str, values: range, shown: str) -> str:
    times = []
    for value in values:
        page.wait_for_timeout(2500)  # for all that follows the one before
        times.append(page.evaluate(_TIMED_INPUT, [field, value, shown]))
    return ms(median(times))


@contextmanager
def open_page() -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = launch(playwright)
        yield browser.new_page(viewport={"width": 1440, "height": 1000})


def measure() -> Iterator[Measurement]:
    with fresh_server() as server, open_page() as page:
        page.goto(f"{server.url}{server.upload(long_chain(10_000))}?window=32768")
        page.wait_for_selector("#chart-recall .main-svg", timeout=120_000)
        page.evaluate("document.querySelector('[data-for$=SEC_BYTES]').id = 'slider'")
        changed = _timed(page, "slider", range(116, 125), "data")
        yield Measurement("10,000 calls in the browser: a slider to new charts", "300 ms", changed)
        scrubbed = _timed(page, "scrubber", range(1000, 10_000, 1000), "inspector")
        yield Measurement("10,000 calls in the browser: scrubbing to a call", "–", scrubbed)
