// Draws each of the report's charts twice: for the screen, and for paper. Printing does not wait
// for Plotly, which would still be placing its legends if it began only then.
"use strict";

const PAPER_WIDTH = 680;

function colorOf(variable) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = variable;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function draw(chart, source, width) {
  const { data, layout } = JSON.parse(source, (key, value) =>
    key.endsWith("color") && value.startsWith?.("var(") ? colorOf(value) : value,
  );
  const fixed = { width, height: layout.height ?? 330, dragmode: false };
  Plotly.react(chart, data, { ...layout, ...fixed }, { displayModeBar: false });
}

for (const part of document.querySelectorAll("[data-draws], .key")) part.hidden = false;
for (const holder of document.querySelectorAll("[data-draws]")) {
  const source = document.querySelector(`[data-figure="${holder.dataset.draws}"]`).textContent;
  const [onScreen, onPaper] = ["on-screen", "on-paper"].map((className) =>
    holder.appendChild(Object.assign(document.createElement("div"), { className })),
  );
  const fit = () => onScreen.clientWidth && draw(onScreen, source, onScreen.clientWidth);
  draw(onPaper, source, PAPER_WIDTH);
  fit();
  addEventListener("resize", fit);
}
