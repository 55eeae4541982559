from axe_playwright_python.sync_playwright import Axe

_WIDEST = """[...document.querySelectorAll("body *")]
  .filter((each) => !each.closest(".scroll") && each.scrollWidth > each.clientWidth)
  .slice(-3).map((each) => each.outerHTML.slice(0, 120))"""


def assert_accessible(page):
    """To axe, and with no need to scroll sideways."""
    report = Axe().run(page, options={"reporter": "no-passes"})
    assert not report.violations_count, f"{page.url}\n{report.generate_report()}"
    is_within = page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert is_within, (page.url, page.evaluate(_WIDEST))
