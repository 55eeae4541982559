from tests.harness.server import eventually


def drawn(page, name):
    """The numbers in a chart, once it has any."""
    script = "chart => chart.data && JSON.stringify(chart.data.map(trace => [trace.x, trace.y]))"
    return eventually(lambda: page.locator(f"#chart-{name}").evaluate(script))


def x_range(page, name):
    return page.locator(f"#chart-{name}").evaluate("chart => chart.layout.xaxis.range")


def plot_area(page, name):
    drawn(page, name)
    area = page.locator(f"#chart-{name} .nsewdrag").first
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    return lambda across: (box["x"] + across * box["width"], box["y"] + box["height"] / 2)


def zoom_in(page, name):
    point, before = plot_area(page, name), x_range(page, name)
    page.mouse.move(*point(0.3))
    page.mouse.down()
    page.mouse.move(*point(0.5), steps=4)
    page.mouse.up()
    eventually(lambda: x_range(page, name) != before)
    return x_range(page, name)
