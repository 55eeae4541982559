// Draws the report's charts to the width of the screen, or of the paper.
"use strict";

const PAPER_WIDTH = 680;

function draw(chart, width) {
  const style = getComputedStyle(chart);
  const source = document.querySelector(`[data-figure="${chart.dataset.draws}"]`).textContent;
  const { data, layout } = JSON.parse(source, (key, value) => {
    if (!(key.endsWith("color") && value.startsWith?.("var("))) return value;
    chart.style.color = value;
    return style.color;
  });
  chart.style.color = "";
  const size = { width: width ?? chart.clientWidth, height: layout.height ?? 330 };
  Plotly.react(chart, data, { ...layout, ...size, dragmode: false }, { displayModeBar: false });
}

function drawAll(width) {
  for (const chart of document.querySelectorAll("[data-draws]")) {
    chart.hidden = false;
    if (chart.layout?.width !== (width ?? chart.clientWidth)) draw(chart, width);
  }
}

for (const key of document.querySelectorAll(".key")) key.hidden = false;
addEventListener("resize", () => matchMedia("print").matches || drawAll());
addEventListener("beforeprint", () => drawAll(PAPER_WIDTH));
addEventListener("afterprint", () => drawAll());
drawAll();
