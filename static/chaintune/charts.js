// Draws the figures that the server sends. The chart elements are never swapped, so zoom stays.
"use strict";

const DOUBLE_CLICK_MS = 500; // the first click redraws, so a busy machine misses Plotly's 300
const PLOT_OPTIONS = {
  displaylogo: false,
  doubleClick: "autosize",
  doubleClickDelay: DOUBLE_CLICK_MS,
  showTips: false,
  showSendToCloud: false,
  modeBarButtonsToRemove: ["select2d", "lasso2d", "zoomIn2d", "zoomOut2d", "autoScale2d"],
};
const IN_VIEW_PIXELS = 50; // less shows only a chart's legend or its axis
const PAUSE_OF_CHANGES_MS = 1000;
const sources = new Map();
const waiting = new Set();
const colors = new Map();
const resizer = new ResizeObserver((entries) => {
  for (const { target: chart } of entries) {
    if (chart.clientWidth && chart.clientWidth !== chart.layout.width) draw(chart);
  }
});
const viewer = new IntersectionObserver(
  (entries) => {
    for (const { target: chart, isIntersecting } of entries) {
      if (isIntersecting && waiting.has(chart)) draw(chart);
    }
  },
  { rootMargin: `-${IN_VIEW_PIXELS}px 0px` },
);
let markedCall = null;
let pause = null;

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

function themed(source) {
  const fill = (_, variable) => `color":"${themeColor(variable)}"`;
  return JSON.parse(source.replace(/color": ?"(var\(--[\w-]+\))"/g, fill));
}

async function draw(chart) {
  waiting.delete(chart);
  viewer.unobserve(chart);
  const { data, layout } = themed(sources.get(chart));
  if (layout.meta?.calls) layout.shapes = callMarker();
  // Plotly keeps only a zoom that was made by hand, and markCall may have moved it since.
  if (chart.layout?.uirevision === layout.uirevision && chart.layout.xaxis.autorange === false) {
    Object.assign(layout.xaxis, { range: chart.layout.xaxis.range, autorange: false });
  }
  if (layout.height) chart.style.height = `${layout.height}px`;
  const size = { width: chart.clientWidth, height: chart.clientHeight };
  const isNew = !chart.data;
  await Plotly.react(chart, data, { ...layout, ...size }, PLOT_OPTIONS);
  if (!isNew) return;
  resizer.observe(chart);
  const announce = (type, detail) =>
    chart.dispatchEvent(new CustomEvent(type, { detail, bubbles: true }));
  chart.on("plotly_click", ({ points: [point] }) => {
    if (chart.layout.meta?.calls && point.xaxis._id === "x") announce("call-picked", point.x);
  });
  chart.on("plotly_doubleclick", () => announce("zoomed-out"));
  chart.on("plotly_relayout", (change) => {
    const zoomed = Object.keys(change).some((key) => key.startsWith("xaxis."));
    if (zoomed && chart.layout.meta?.thinned) announce("zoomed", chart.layout.xaxis);
  });
}

function isInView(chart) {
  const { top, bottom } = chart.getBoundingClientRect();
  return chart.checkVisibility() && bottom > IN_VIEW_PIXELS && top < innerHeight - IN_VIEW_PIXELS;
}

// A chart out of view waits until it is scrolled to, or the changes pause.
function drawFigures(holder) {
  for (const element of holder.querySelectorAll("[data-figure]")) {
    const chart = byId(`chart-${element.dataset.figure}`);
    if (sources.get(chart) !== element.textContent) waiting.add(chart);
    sources.set(chart, element.textContent);
  }
  for (const chart of [...waiting].filter(isInView)) draw(chart);
  for (const chart of waiting) viewer.observe(chart);
  clearTimeout(pause);
  pause = setTimeout(() => waiting.forEach((chart) => chart.checkVisibility() && draw(chart)), PAUSE_OF_CHANGES_MS);
}

function drawPage() {
  // Before drawing: a mark past the end of a shorter chain would stretch its axis.
  markedCall = Number(byId("data").dataset.call) || null;
  for (const part of document.querySelectorAll("[data-needs-figure]")) {
    part.hidden = !byId("data").querySelector(`[data-figure="${part.dataset.needsFigure}"]`);
  }
  drawFigures(byId("data"));
}

// With `reveal`, a zoomed chart moves to the call, and keeps its width.
function markCall(call, { reveal = false } = {}) {
  markedCall = call;
  for (const chart of sources.keys()) {
    if (!chart.layout?.meta?.calls) continue;
    const change = chart.layout.shapes?.[0]?.x0 === call ? {} : { shapes: callMarker() };
    const { autorange, range: [from, to] = [] } = chart.layout.xaxis;
    if (reveal && !autorange && (call < from || call > to)) {
      const start = Math.max(0.5, call - (to - from) / 2);
      change["xaxis.range"] = [start, start + to - from];
    }
    if (Object.keys(change).length) Plotly.relayout(chart, change);
  }
}

function retheme() {
  colors.clear();
  for (const chart of sources.keys()) draw(chart);
}

document.addEventListener("toggle", () => waiting.forEach((chart) => chart.checkVisibility() && draw(chart)), true);
document.addEventListener("themed", retheme);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", retheme);
drawPage();
