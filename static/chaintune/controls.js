// Turns edits of the page's form into replays, and keeps the URL equal to what is shown.
"use strict";

const controls = byId("controls");
const PAUSE_MS = { range: 40, text: 250 };
const SLIDER_STEPS_PER_DOUBLING = 8;
const UNDO_STEP_MS = 800;
let timer = null;
let lastEdit = 0;
let isUndoable = false;
let shownData = byId("data");

function replaySoon(pause = 0) {
  clearTimeout(timer);
  timer = setTimeout(() => {
    timer = null;
    htmx.trigger(controls, "replay");
  }, pause);
}

// One drag of a slider is one step of the back button.
function edited(pause) {
  isUndoable ||= Date.now() - lastEdit > UNDO_STEP_MS;
  lastEdit = Date.now();
  replaySoon(pause);
}

function setUrl(url) {
  if (url !== location.pathname + location.search) {
    history[isUndoable ? "pushState" : "replaceState"](null, "", url);
  }
  isUndoable = false;
  for (const element of document.querySelectorAll("a[data-state], form[data-state]")) {
    const name = element.matches("a") ? "href" : "action";
    element.setAttribute(name, element.getAttribute(name).split("?")[0] + location.search);
  }
}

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
    const value = Number(input.value || input.dataset.default);
    const { position } = sliderScale(slider);
    slider.min = position(slider.dataset.least);
    slider.max = position(slider.dataset.most);
    if (Number.isFinite(value)) slider.value = position(value);
    slider.setAttribute("aria-valuetext", input.value);
  }
}

function applyPreset(query) {
  const values = new URLSearchParams(query);
  for (const input of controls.querySelectorAll("[data-default]")) {
    const value = values.get(input.name) ?? input.dataset.default;
    if (input.type === "checkbox") input.checked = value === "true";
    else input.value = value;
  }
}

function isListed(input) {
  return !input.value || [...input.list.options].some((option) => option.value === input.value);
}

function onInput(input) {
  if (input.dataset.for) byId(input.dataset.for).value = sliderScale(input).value(input.value);
  if (input.id === "preset") applyPreset(input.value);
  if (input.name === "baseline") {
    controls.querySelector(`[name=column][value="${input.value}"]`).checked = true;
  }
  placeSliders();
  // Half a model's name is a search, not yet a mistake.
  if (!input.list || isListed(input)) edited(PAUSE_MS[input.type]);
}

function showCall(call) {
  const scrubber = byId("scrubber");
  scrubber.value = call;
  // The call belongs to this chain, which may not stay the worst.
  controls.elements.chain.value = shownData.dataset.chain;
  controls.elements.call.value = scrubber.value;
  const query = new URLSearchParams(location.search);
  for (const name of ["chain", "call"]) query.set(name, controls.elements[name].value);
  setUrl(`${location.pathname}?${query}`);
  markCall(Number(scrubber.value));
  htmx.trigger(document.body, "scrubbed");
  if (controls.matches(".busy")) replaySoon();
}

function showResults() {
  const { url, calls, call, keepUrl } = shownData.dataset;
  if (keepUrl === undefined) setUrl(url);
  if (byId("scrubber")) {
    Object.assign(byId("scrubber"), { max: calls || 1, value: call });
    markCall(Number(call));
  }
  htmx.trigger(document.body, "refreshed");
}

function markInvalidFields() {
  for (const note of document.querySelectorAll(".note")) {
    const field = byId(note.id.replace("note-", ""));
    field?.setAttribute("aria-invalid", Boolean(note.querySelector(".error-text")));
  }
}

// A swap would close what was opened and scroll lists back to their top.
function keepPlaceAcrossSwaps() {
  let [opened, scrolled] = [[], []];
  document.addEventListener("htmx:beforeSwap", () => {
    opened = [...document.querySelectorAll("details[id][open]")].map(({ id }) => id);
    scrolled = [...document.querySelectorAll(".scroll[id]")].map((each) => [
      each.id,
      { top: each.scrollTop, left: each.scrollLeft },
    ]);
  });
  document.addEventListener("htmx:afterSwap", () => {
    for (const id of opened) byId(id)?.setAttribute("open", "");
    for (const [id, place] of scrolled) byId(id)?.scrollTo(place);
  });
}

function wireForm() {
  document.addEventListener("input", ({ target }) => target.form === controls && onInput(target));
  on("change", "input[list]", (input) => isListed(input) || edited());
  on("keydown", "input[list]", (_, event) => event.key === "Enter" && edited());
  controls.addEventListener("submit", (event) => event.preventDefault());
  controls.addEventListener("htmx:beforeSend", () => controls.classList.add("busy"));
  controls.addEventListener("htmx:afterRequest", () => {
    controls.classList.remove("busy");
    markInvalidFields();
    if (byId("data") === shownData) return;
    shownData = byId("data");
    if (isListed(byId("also"))) byId("also").value = "";
    drawPage();
    showResults();
  });
  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if ("state" in detail.elt.dataset) detail.path += location.search;
  });
  addEventListener("popstate", () => {
    // A jump to an anchor also lands here.
    if (location.search !== new URL(document.querySelector("a[data-state]").href).search) {
      location.reload();
    }
  });
}

function wireInspector() {
  on("input", "#scrubber", (scrubber) => showCall(scrubber.value));
  on("click", "[data-step]", ({ dataset }) => showCall(+byId("scrubber").value + +dataset.step));
  const reveal = () => byId("inspector-card").scrollIntoView({ block: "nearest" });
  document.addEventListener("call-picked", ({ detail }) => {
    showCall(Math.round(detail));
    reveal();
  });
  document.addEventListener("zoomed", ({ detail: { autorange, range } }) => {
    const ends = range.map((end) => Math.max(1, Math.round(end)));
    controls.elements.zoom.value = autorange ? "" : ends.join("-");
    replaySoon();
  });
  on("click", "[data-selects]", (link, event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const query = new URL(link.href).searchParams;
    for (const name of ["chain", "call", "zoom"]) controls.elements[name].value = query.get(name);
    edited();
    if (query.has("call")) reveal();
  });
  on("htmx:afterSwap", "#live", (live) => {
    const isBehind = live.firstElementChild.dataset.revision !== shownData.dataset.revision;
    if (isBehind && !timer && !controls.matches(".busy")) replaySoon();
    if (live.dataset.lost) showFailure("");
    delete live.dataset.lost;
  });
  on("htmx:sendError", "#live", (live) => {
    live.dataset.lost = "yes";
    Object.assign(live.firstElementChild, { className: "badge bad", textContent: "Offline" });
  });
}

if (controls) {
  if (matchMedia("(max-width: 900px)").matches) {
    for (const group of controls.querySelectorAll("[data-folds]")) group.open = false;
  }
  wireForm();
  if (byId("scrubber")) wireInspector();
  keepPlaceAcrossSwaps();
  placeSliders();
  markInvalidFields();
  // By then htmx has wired the page too.
  addEventListener("load", showResults);
}
