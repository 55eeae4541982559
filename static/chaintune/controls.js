// Turns edits of the page's form into replays, and keeps the URL equal to what is shown.
"use strict";

const controls = byId("controls");
const PAUSE_MS = { range: 40, text: 250 };
const SLIDER_STEPS_PER_DOUBLING = 8;
const UNDO_STEP_MS = 800;
const DOUBLE_CLICK_MS = 400;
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

// Half a model's name is a search, not yet a mistake. Nor is gpt-5 on the way to gpt-5-mini.
function isStillTyping(input, event) {
  const isKey = event.data?.length === 1 || event.inputType?.startsWith("delete");
  const begun = [...input.list.options].filter(({ value }) => value.startsWith(input.value));
  return !isListed(input) || (isKey && input.value && begun.length > 1);
}

// The default lies between two stops, so the nearer one gives it.
function slide(slider) {
  const input = byId(slider.dataset.for);
  const { position, value } = sliderScale(slider);
  const isDefault = Number(slider.value) === position(input.dataset.default);
  input.value = isDefault ? input.dataset.default : value(slider.value);
}

function onInput(input, event) {
  if (input.dataset.for) slide(input);
  if (input.id === "preset") applyPreset(input.value);
  if (input.name === "baseline") {
    controls.querySelector(`[name=column][value="${input.value}"]`).checked = true;
  }
  placeSliders();
  if (!input.list || !isStillTyping(input, event)) edited(PAUSE_MS[input.type]);
}

function showCall(call) {
  const scrubber = byId("scrubber");
  scrubber.value = call;
  // The call belongs to this chain, which may not stay the worst.
  controls.elements.chain.value = shownData.dataset.chain;
  const follows = byId("live") && scrubber.value === scrubber.max;
  controls.elements.call.value = follows ? "newest" : scrubber.value;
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
    scrolled = [...document.querySelectorAll(".scroll[id], #inspector pre")].map((each) => [
      each,
      { top: each.scrollTop, left: each.scrollLeft },
    ]);
  });
  document.addEventListener("htmx:afterSwap", () => {
    for (const id of opened) byId(id)?.setAttribute("open", "");
    for (const [old, place] of scrolled) (old.id ? byId(old.id) : old)?.scrollTo(place);
  });
}

// On a slow line the fields are there well before this script.
function wasTypedEarly(field) {
  if (field.matches("[type=checkbox], [type=radio]")) return field.checked !== field.defaultChecked;
  return field.matches("input[name]") && field.value !== field.defaultValue;
}

function wireForm() {
  let sentModel = "";
  on("input", "input, select", (input, event) => input.form === controls && onInput(input, event));
  on("change", "input[list]", () => edited());
  on("keydown", "input[list]", (_, event) => event.key === "Enter" && edited());
  controls.addEventListener("submit", (event) => event.preventDefault());
  controls.addEventListener("htmx:beforeSend", () => {
    controls.classList.add("busy");
    sentModel = byId("also").value;
  });
  controls.addEventListener("htmx:afterRequest", () => {
    controls.classList.remove("busy");
    markInvalidFields();
    // Options that are swapped in one by one leave the first of them chosen.
    if (byId("preset")) byId("preset").value = byId("preset").querySelector("[selected]").value;
    if (byId("data") === shownData) return;
    shownData = byId("data");
    if (byId("also").value === sentModel) byId("also").value = "";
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
  // Not at once: the click may be the first half of a double click that zooms out.
  let revealing = null;
  document.addEventListener("call-picked", ({ detail }) => {
    showCall(Math.round(detail));
    clearTimeout(revealing);
    revealing = setTimeout(reveal, DOUBLE_CLICK_MS);
  });
  document.addEventListener("zoomed-out", () => clearTimeout(revealing));
  // A swap would drop the operator's selection, and on a live flow most bring nothing new.
  let shownCall = null;
  byId("inspector").addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (detail.target.id !== "inspector") return;
    detail.shouldSwap &&= detail.serverResponse !== shownCall;
    shownCall = detail.serverResponse;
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
  addEventListener("load", () => {
    showResults();
    if ([...controls.elements].some(wasTypedEarly)) edited();
  });
}
