// The workbench's own parts: sliders, presets and the inspector.
"use strict";

const SLIDER_STEPS_PER_DOUBLING = 8;

function sliderScale({ dataset }) {
  if (!("log" in dataset)) return { position: Number, value: Number };
  return {
    position: (value) => Math.round(Math.log2(Math.max(1, value)) * SLIDER_STEPS_PER_DOUBLING),
    value: (position) => {
      const exact = 2 ** (position / SLIDER_STEPS_PER_DOUBLING);
      const unit = exact < 12288 ? 128 : 1024;
      return Math.round(exact / unit) * unit;
    },
  };
}

function placeSliders() {
  for (const slider of controls.querySelectorAll("[data-for]")) {
    const input = byId(slider.dataset.for);
    const value = Number(input.value || input.dataset.base);
    const { position } = sliderScale(slider);
    slider.min = position(slider.dataset.least);
    slider.max = position(slider.dataset.most);
    if (Number.isFinite(value)) slider.value = position(value);
    slider.setAttribute("aria-valuetext", input.value);
  }
}

// The value that it opened with lies between two stops, so the nearer one gives it.
function slide(slider) {
  const input = byId(slider.dataset.for);
  const { position, value } = sliderScale(slider);
  const isBase = Number(slider.value) === position(input.dataset.base);
  input.value = isBase ? input.dataset.base : value(slider.value);
}

function wireSettings() {
  on("edit", "input, select", (input, event) => {
    if (input.dataset.for) slide(input);
    placeSliders();
    if (input.id !== "preset") return;
    // A preset changes what every field falls back to, so the page is loaded afresh.
    event.preventDefault();
    location.assign(input.selectedOptions[0].dataset.link);
  });
  on("click", "[data-sets]", ({ dataset, value }) => {
    byId(dataset.sets).value = value;
    reach(byId(dataset.sets));
    edited();
  });
  on("click", "[data-presses]", ({ dataset }) => byId(dataset.presses).click());
  // What these dialogs held was for earlier values.
  on("click", "[data-opens=export]", () => (byId("export-preview").textContent = "Replaying…"));
  on("click", "[data-opens=save-preset]", () => byId("preset-error").replaceChildren());
}

function showCall(call) {
  const scrubber = byId("scrubber");
  scrubber.value = call;
  controls.elements.chain.value = shown().chain;
  const follows = byId("live") && scrubber.value === scrubber.max;
  controls.elements.call.value = follows ? "newest" : scrubber.value;
  controls.elements.exchange.value = "";
  const change = `chain=${shown().chain}&call=${controls.elements.call.value}&exchange=`;
  shown().url = location.pathname + withChanges(shownQuery(), change);
  stand(standing(), withChanges(pageQuery, change));
  markCall(Number(scrubber.value), { reveal: true });
  htmx.trigger(document.body, "scrubbed");
  if (isPending) replaySoon();
  else writeUrl();
}

// An open row keeps its text, and takes the new call's bar.
function keepOpenRows() {
  let opened = [];
  let shownCall = null;
  byId("inspector").addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (detail.target.id !== "inspector") return;
    // A swap would drop the operator's selection, and on a live flow most bring nothing new.
    detail.shouldSwap &&= detail.serverResponse !== shownCall || !byId("call-facts");
    shownCall = detail.serverResponse;
    opened = [...byId("inspector").querySelectorAll(".item[id][open]")];
  });
  byId("inspector").addEventListener("htmx:afterSwap", ({ detail }) => {
    if (detail.target.id !== "inspector") return;
    for (const old of opened) {
      const row = byId(old.id);
      if (!row) continue;
      row.open = true;
      if (old.querySelector(":scope > .body > :is(.loading, .error)")) continue;
      row.removeAttribute("hx-get"); // its text is here already
      row.querySelector(".body").replaceWith(old.querySelector(".body"));
      htmx.process(row.querySelector(".body"), true);
    }
  });
}

function wireInspector() {
  on("input", "#scrubber", (scrubber) => showCall(scrubber.value));
  on("click", "[data-step]", ({ dataset }) => showCall(+byId("scrubber").value + +dataset.step));
  const reveal = () => {
    byId("inspector-card").open = true;
    byId("inspector-card").scrollIntoView({ block: "nearest" });
  };
  // Not at once: the click may be the first half of a double click that zooms out.
  let revealing = null;
  document.addEventListener("call-picked", ({ detail }) => {
    showCall(Math.round(detail));
    clearTimeout(revealing);
    revealing = setTimeout(reveal, DOUBLE_CLICK_MS);
  });
  document.addEventListener("zoomed-out", () => clearTimeout(revealing));
  let showsAll = false;
  on("click", "[data-shows-all]", () => {
    showsAll = true;
    htmx.trigger(document.body, "scrubbed");
  });
  on("htmx:configRequest", "#inspector", (_, { target, detail }) => {
    if (showsAll && target.id === "inspector") detail.parameters.whole = "";
  });
  document.addEventListener("zoomed", ({ detail: { autorange, range } }) => {
    const ends = range.map((end) => Math.max(1, Math.round(end)));
    controls.elements.zoom.value = autorange ? "" : ends.join("-");
    replaySoon();
  });
  let isLinked = false;
  const select = (query) => {
    const { chain, call, exchange, zoom } = controls.elements;
    exchange.value = query.get("exchange") ?? "";
    if (!exchange.value) {
      if (query.get("chain") !== shown().chain) zoom.value = "";
      chain.value = query.get("chain");
      call.value = query.get("call") ?? "";
    }
    edited();
    isLinked = Boolean(exchange.value || query.get("call"));
    if (isLinked) reveal();
  };
  on("click", "[data-selects]", (link, event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    select(new URL(link.href).searchParams);
  });
  // A row's link ends where the numbers of the clicked cell's requests belong.
  on("click", ".overview svg", (strip, { clientX }) => {
    const { left, width } = strip.getBoundingClientRect();
    const cell = Math.floor(((clientX - left) / width) * strip.viewBox.baseVal.width);
    const perCell = Number(strip.dataset.perCell);
    const link = strip.closest("tr").querySelector("[data-selects]");
    select(new URL(`${link.href}${cell * perCell + 1}-${(cell + 1) * perCell}`).searchParams);
  });
  on("htmx:afterSwap", "#lost-here .body", (body) => {
    const mark = body.querySelector("mark");
    const text = mark?.closest("pre");
    text?.scrollTo({ top: mark.offsetTop - text.clientHeight / 2 });
  });
  document.body.addEventListener("refreshed", () => {
    const { calls, call, url } = shown();
    // A clicked stretch of calls has come back as one call, which later changes must not move.
    const chosen = new URL(url, location.href).searchParams;
    for (const name of ["call", "exchange"]) controls.elements[name].value = chosen.get(name) ?? "";
    Object.assign(byId("scrubber"), { max: calls || 1, value: call });
    markCall(Number(call), { reveal: isLinked });
    isLinked = false;
  });
}

// The record takes hundreds of replays, so it is read only while its part is open.
function wireFoldedParts() {
  on("htmx:confirm", "[data-when-open]", (part, event) => part.closest("details").open || event.preventDefault());
  byId("proof-card").addEventListener("toggle", () => htmx.trigger(byId("proof"), "retry"));
  on("htmx:afterSwap", "#findings", (part) => {
    byId("chart-look-backs").hidden = !part.querySelector("[data-figure]");
    drawFigures(part);
  });
}

function wireLiveFlow() {
  on("htmx:afterSwap", "#live", (live) => {
    const isBehind = live.firstElementChild.dataset.revision !== shown().revision;
    const isWanted = isBehind && ["current", "failed"].includes(standing());
    if (isWanted && !isPending) replaySoon();
  });
  for (const failure of ["htmx:sendError", "htmx:responseError"]) {
    on(failure, "#live", (live) => {
      Object.assign(live.firstElementChild, { className: "badge bad", textContent: "Offline" });
    });
  }
}

wireSettings();
wireInspector();
keepOpenRows();
wireFoldedParts();
wireLiveFlow();
placeSliders();
