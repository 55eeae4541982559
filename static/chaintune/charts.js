// Draws the figures that the server sends. The chart elements are never swapped, so zoom stays.
"use strict";

const PLOT_OPTIONS = {
  displaylogo: false,
  showTips: false,
  showSendToCloud: false,
  modeBarButtonsToRemove: ["select2d", "lasso2d", "zoomIn2d", "zoomOut2d", "autoScale2d"],
};
const sources = new Map();
const colors = new Map();
const resizer = new ResizeObserver((entries) => {
  for (const { target: chart } of entries) {
    if (chart.clientWidth && chart.clientWidth !== chart.layout.width) draw(chart);
  }
});
let markedCall = null;

function themeColor(variable) {
  if (!colors.has(variable)) {
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = variable;
    colors.set(variable, getComputedStyle(probe).color);
    probe.remove();
  }
  return colors.get(variable);
}

function callMarker() {
  if (!markedCall) return [];
  const line = { color: themeColor("var(--text)"), width: 1, dash: "dot" };
  return [{ type: "line", x0: markedCall, x1: markedCall, yref: "y domain", y0: 0, y1: 1, line }];
}

async function draw(chart) {
  const { data, layout } = JSON.parse(sources.get(chart), (key, value) =>
    key.endsWith("color") && value.startsWith?.("var(") ? themeColor(value) : value,
  );
  if (layout.meta?.calls) layout.shapes = callMarker();
  if (layout.height) chart.style.height = `${layout.height}px`;
  const size = { width: chart.clientWidth, height: chart.clientHeight };
  const isNew = !chart.data;
  await Plotly.react(chart, data, { ...layout, ...size }, PLOT_OPTIONS);
  if (!isNew) return;
  resizer.observe(chart);
  const announce = (type, detail) =>
    chart.dispatchEvent(new CustomEvent(type, { detail, bubbles: true }));
  chart.on("plotly_click", ({ points: [point] }) => {
    if (chart.layout.meta?.links) location.assign(point.customdata);
    else if (chart.layout.meta?.calls && point.xaxis._id === "x") announce("call-picked", point.x);
  });
  chart.on("plotly_doubleclick", () => announce("zoomed-out"));
  chart.on("plotly_relayout", (change) => {
    const zoomed = Object.keys(change).some((key) => key.startsWith("xaxis."));
    if (zoomed && chart.layout.meta?.thinned) announce("zoomed", chart.layout.xaxis);
  });
}

function drawFigures(holder) {
  for (const element of holder.querySelectorAll("[data-figure]")) {
    const chart = byId(`chart-${element.dataset.figure}`);
    if (sources.get(chart) === element.textContent) continue;
    sources.set(chart, element.textContent);
    draw(chart);
  }
}

function drawPage() {
  // Before drawing: a mark past the end of a shorter chain would stretch its axis.
  markedCall = Number(byId("data").dataset.call) || null;
  for (const part of document.querySelectorAll("[data-needs-figure]")) {
    part.hidden = !byId("data").querySelector(`[data-figure="${part.dataset.needsFigure}"]`);
  }
  drawFigures(byId("data"));
}

function markCall(call) {
  markedCall = call;
  for (const chart of sources.keys()) {
    const isStale = chart.layout?.meta?.calls && chart.layout.shapes?.[0]?.x0 !== call;
    if (isStale) Plotly.relayout(chart, { shapes: callMarker() });
  }
}

function retheme() {
  colors.clear();
  for (const chart of sources.keys()) draw(chart);
}

document.addEventListener("themed", retheme);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", retheme);
on("htmx:afterSwap", "#recall", drawFigures);
drawPage();
