// Turns edits of the page's form into replays. What is saved or exported is what the form says,
// and results that are for other values are marked as such.
"use strict";

const controls = byId("controls");
const PAUSE_MS = { range: 40, text: 250 };
const UNDO_STEP_MS = 800;
let timer = null;
let lastEdit = 0;
let isUndoable = false;
let shownData = byId("data");
let formQuery = location.search;

const isPending = () => timer !== null || controls.matches(".busy");
const queryOf = (url) => new URL(url, location.href).search;

function readForm() {
  const fields = [...new FormData(controls)].filter(([name, value]) => value && name !== "zoom");
  return `?${new URLSearchParams(fields)}`;
}

// Every link and form that hands the state on.
function spread(query) {
  formQuery = query;
  for (const element of document.querySelectorAll("a[data-state], form[data-state]")) {
    const name = element.matches("a") ? "href" : "action";
    const its = new URLSearchParams(query);
    if (element.dataset.state === "elsewhere") its.delete("flow");
    const tail = element.dataset.state === "elsewhere" ? `?${its}` : query;
    if (!element.matches("[href*='.csv']") || isPending()) {
      element.setAttribute(name, element.getAttribute(name).split("?")[0] + tail);
    }
  }
}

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
  document.body.classList.add("replaying");
  spread(readForm());
}

let shownSearch = location.search;

function setUrl(query) {
  if (query !== location.search) {
    history[isUndoable ? "pushState" : "replaceState"](null, "", location.pathname + query);
  }
  isUndoable = false;
  shownSearch = location.search;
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

// The baseline is always one of the ticked columns.
function keepBaselineTicked(input) {
  const choice = (name, value) => controls.querySelector(`[name=${name}][value="${value}"]`);
  if (input.name === "baseline") choice("column", input.value).checked = true;
  if (input.name === "column" && !input.checked && choice("baseline", input.value).checked) {
    const first = controls.querySelector("[name=column]:checked");
    if (first) choice("baseline", first.value).checked = true;
  }
}

function onInput(input, event) {
  keepBaselineTicked(input);
  input.dispatchEvent(new Event("edit", { bubbles: true }));
  if (input.list && isStillTyping(input, event)) spread(readForm());
  else edited(PAUSE_MS[input.type]);
}

function showResults() {
  const { url, keepUrl } = shownData.dataset;
  if (keepUrl === undefined && !isPending()) {
    setUrl(queryOf(url));
    // Half a model's name is in the form, and not yet in the results.
    spread(byId("model").value === sentValues.model ? queryOf(url) : readForm());
  }
  htmx.trigger(document.body, "refreshed");
}

function showOutdated(reason) {
  byId("outdated").hidden = !reason;
  byId("outdated").querySelector("span span").textContent = reason;
}

function markInvalidFields() {
  for (const note of document.querySelectorAll(".note")) {
    const field = byId(note.id.replace("note-", ""));
    field?.setAttribute("aria-invalid", Boolean(note.querySelector(".error-text")));
  }
}

// A swap would close what was opened, scroll lists back to their top and empty a question's fields.
function keepPlaceAcrossSwaps() {
  let [opened, scrolled, typed] = [[], [], []];
  document.addEventListener("htmx:beforeSwap", () => {
    opened = [...document.querySelectorAll("details[id][open]:not(.item)")].map(({ id }) => id);
    typed = [...document.querySelectorAll("[data-keeps-typing] input[id]")];
    scrolled = [...document.querySelectorAll(".scroll[id], #inspector pre")].map((each) => [
      each,
      { top: each.scrollTop, left: each.scrollLeft },
    ]);
  });
  document.addEventListener("htmx:afterSwap", () => {
    for (const id of opened) byId(id)?.setAttribute("open", "");
    for (const { id, value, checked } of typed) Object.assign(byId(id) ?? {}, { value, checked });
    for (const [old, place] of scrolled) (old.id ? byId(old.id) : old)?.scrollTo(place);
  });
}

// On a slow line the fields are there well before this script.
function wasTypedEarly(field) {
  if (field.matches("[type=checkbox], [type=radio]")) return field.checked !== field.defaultChecked;
  return field.matches("input[name]") && field.value !== field.defaultValue;
}

let sentValues = { model: byId("model")?.defaultValue };

function afterReplay({ detail: { successful, xhr } }) {
  if (xhr !== sentValues.xhr) return; // a newer request has taken its place
  controls.classList.remove("busy");
  document.body.classList.toggle("replaying", isPending());
  showOutdated(successful ? "" : failureOf(xhr));
  markInvalidFields();
  // Options that are swapped in one by one leave the first of them chosen.
  const preset = byId("preset")?.querySelector("[selected]");
  if (preset && successful && !isPending()) byId("preset").value = preset.value;
  if (byId("data") === shownData) {
    if (!successful) setUrl(formQuery); // so that a reload loses nothing
    return;
  }
  shownData = byId("data");
  if (byId("also").value === sentValues.also) byId("also").value = "";
  drawPage();
  showResults();
  if (isPending()) spread(readForm());
}

function wireForm() {
  on("input", "input, select", (input, event) => input.form === controls && onInput(input, event));
  on("change", "input[list]", () => edited());
  on("keydown", "input[list]", (_, event) => event.key === "Enter" && edited());
  on("click", "#outdated button", () => edited());
  controls.addEventListener("submit", (event) => event.preventDefault());
  controls.addEventListener("htmx:beforeSend", ({ detail: { xhr } }) => {
    controls.classList.add("busy");
    sentValues = { xhr, model: byId("model").value, also: byId("also").value };
  });
  controls.addEventListener("htmx:afterRequest", afterReplay);
  document.addEventListener("htmx:configRequest", ({ detail }) => {
    const { dataset } = detail.elt;
    if ("state" in dataset) detail.path += formQuery;
    if ("shown" in dataset) detail.path += queryOf(shownData.dataset.url);
  });
  // A jump to an anchor also lands here.
  addEventListener("popstate", () => location.search !== shownSearch && location.reload());
}

if (controls) {
  if (matchMedia("(max-width: 900px)").matches) {
    for (const group of controls.querySelectorAll("[data-folds]")) group.open = false;
  }
  wireForm();
  keepPlaceAcrossSwaps();
  markInvalidFields();
  // By then htmx has wired the page too.
  addEventListener("load", () => {
    showResults();
    if ([...controls.elements].some(wasTypedEarly)) edited();
  });
}
