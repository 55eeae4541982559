from axe_playwright_python.sync_playwright import Axe


def assert_accessible(page):
    """To axe, and with no need to scroll sideways."""
    report = Axe().run(page, options={"reporter": "no-passes"})
    assert not report.violations_count, f"{page.url}\n{report.generate_report()}"
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
