// Turns edits of the page's form into replays. What is saved or exported is what the form says,
// and results that are for other values are marked as such.
"use strict";

const controls = byId("controls");
const PAUSE_MS = { range: 40, text: 250 };
const UNDO_STEP_MS = 800;

// How the results stand to the form: current, typing, replaying, invalid or failed.
const standing = () => document.body.dataset.results;
const shown = () => byId("data").dataset;
const shownQuery = () => new URL(shown().url, location.href).search;
let pageQuery = location.search;

// A setting that is as the page opened with is not typed, and keeps its source.
function untyped() {
  const spelled = (field) => (field.type === "checkbox" ? String(field.checked) : field.value.trim());
  return [...controls.querySelectorAll("[data-base]")].filter((field) => spelled(field) === field.dataset.base).map(({ name }) => name);
}

function readForm() {
  const left = [...untyped(), "zoom"];
  const fields = [...new FormData(controls)].filter(([name, value]) => value && !left.includes(name));
  return `?${new URLSearchParams(fields)}`;
}

// `data-state` may hold changes to the query. A blank value drops its name.
function withChanges(query, changes) {
  if (!changes) return query;
  const params = new URLSearchParams(query);
  for (const [name, value] of new URLSearchParams(changes)) {
    if (value) params.set(name, value);
    else params.delete(name);
  }
  return `?${params}`;
}

// Hands the query to every link and form that carries the page's state.
function stand(how, query = how === "current" ? shownQuery() : readForm()) {
  document.body.dataset.results = how;
  pageQuery = query;
  for (const element of document.querySelectorAll("a[data-state], form[data-state]")) {
    const name = element.matches("a") ? "href" : "action";
    const [path] = element.getAttribute(name).split("?");
    element.setAttribute(name, path + withChanges(query, element.dataset.state));
  }
}

let lastEdit = 0;
let isUndoable = false;
let writtenQuery = location.search;

function writeUrl() {
  if (pageQuery !== location.search) {
    history[isUndoable ? "pushState" : "replaceState"](null, "", location.pathname + pageQuery);
  }
  isUndoable = false;
  writtenQuery = location.search;
}

let timer = null;
let isPending = false;

// Every edit comes through here, so an answer that arrives is for the form as it stands.
function dropReplay() {
  clearTimeout(timer);
  isPending = false;
  htmx.trigger(controls, "htmx:abort");
}

function replaySoon(pause = 0) {
  dropReplay();
  isPending = true;
  const replay = () => htmx.trigger(controls, "replay");
  if (pause) timer = setTimeout(replay, pause);
  else replay(); // even a timer of 0 would wait for the next frame
}

// One drag of a slider is one step of the back button, and its first move is replayed at once.
function edited(kind) {
  const isFirst = Date.now() - lastEdit > UNDO_STEP_MS;
  isUndoable ||= isFirst;
  lastEdit = Date.now();
  replaySoon(isFirst && kind === "range" ? 0 : PAUSE_MS[kind]);
  stand("replaying");
}

const finishTyping = () => standing() === "typing" && edited();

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
  const isReady = input.dispatchEvent(new Event("edit", { bubbles: true, cancelable: true }));
  if (isReady && !(input.list && isStillTyping(input, event))) return edited(input.type);
  dropReplay();
  stand("typing");
}

// The parts that load after the results are behind until their own answers come.
function refreshLaterParts() {
  for (const part of document.querySelectorAll("[data-shown]")) {
    htmx.trigger(part, "htmx:abort");
    part.classList.add("behind");
  }
  htmx.trigger(document.body, "refreshed");
}

function markInvalidFields() {
  const notes = document.querySelectorAll(".note [data-faults]");
  const faulty = [...notes].map(({ dataset }) => dataset.faults);
  for (const field of controls.elements) {
    if (field.type === "hidden" || field.matches(".chip *")) continue;
    field.ariaInvalid = faulty.includes(field.name) || null;
  }
}

// A bad value gets its message and no new results.
function onAnswer() {
  isPending = false;
  const isValid = !byId("stale").firstElementChild;
  if (isValid) byId("also").value = ""; // it has become a chip
  markInvalidFields();
  for (const note of controls.querySelectorAll("[data-in-use]")) {
    byId(note.parentElement.id.replace("note-", "")).placeholder = note.dataset.inUse;
  }
  // Options that are swapped in one by one leave the first of them chosen.
  if (byId("preset")) byId("preset").value = byId("preset").querySelector("[selected]")?.value ?? "";
  stand(isValid ? "current" : "invalid");
  writeUrl();
  if (!isValid) return;
  drawPage();
  refreshLaterParts();
}

function onNoAnswer({ detail: { xhr } }) {
  isPending = false;
  byId("outdated-reason").textContent = failureOf(xhr);
  stand("failed");
  writeUrl(); // so that a reload loses nothing
}

function reach(field) {
  for (let at = field; at; at = at.parentElement) if (at.matches("details")) at.open = true;
  field.focus();
}

// A swap would close what was opened, scroll lists back to their top and empty a question's fields.
function keepPlaceAcrossSwaps() {
  let [opened, scrolled, typed] = [[], [], []];
  document.addEventListener("htmx:beforeSwap", () => {
    opened = [...document.querySelectorAll("details[id][open]:not(.item)")].map(({ id }) => id);
    typed = [...document.querySelectorAll("[data-keeps-typing] input[id]")];
    scrolled = [...document.querySelectorAll(".scroll[id], #inspector pre")]
      .map((element) => [element, { top: element.scrollTop, left: element.scrollLeft }])
      .filter(([, { top, left }]) => top || left);
  });
  document.addEventListener("htmx:afterSwap", () => {
    for (const id of opened) byId(id)?.setAttribute("open", "");
    for (const { id, value, checked } of typed) Object.assign(byId(id) ?? {}, { value, checked });
    for (const [old, place] of scrolled) (old.id ? byId(old.id) : old)?.scrollTo(place);
  });
}

// Most notes come back as they were, and a swap would lay them out and announce them again.
function skipUnchangedNotes() {
  on("htmx:oobBeforeSwap", "#controls .note", (note, { detail }) => {
    detail.shouldSwap = detail.fragment.innerHTML !== note.innerHTML;
  });
}

// On a slow line the fields are there well before this script.
function wasEditedEarly(field) {
  if (field.options) return !field.selectedOptions[0].defaultSelected && field.selectedIndex > 0;
  if (field.matches("[type=checkbox], [type=radio]")) return field.checked !== field.defaultChecked;
  return field.matches("input[name]") && field.value !== field.defaultValue;
}

function wireForm() {
  on("input", "input, select", (input, event) => input.form === controls && onInput(input, event));
  on("change", "input[list]", finishTyping);
  on("focusout", "input[list]", finishTyping);
  on("keydown", "input[list]", (_, { key }) => key === "Enter" && finishTyping());
  on("click", "#outdated button", () => edited());
  on("click", "[data-mends]", (link, event) => {
    const field = [...controls.elements].find(({ ariaInvalid }) => ariaInvalid);
    if (!field) return;
    event.preventDefault();
    reach(field);
  });
  controls.addEventListener("submit", (event) => event.preventDefault());
  controls.addEventListener("htmx:afterRequest", ({ detail }) => detail.successful && onAnswer());
  controls.addEventListener("htmx:sendError", onNoAnswer);
  controls.addEventListener("htmx:responseError", onNoAnswer);
  on("htmx:afterRequest", "[data-shown]", (part, { target, detail }) => {
    if (target === part && detail.successful) part.classList.remove("behind", "failed");
  });
  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (detail.elt === controls) for (const name of untyped()) delete detail.parameters[name];
    if ("state" in detail.elt.dataset) detail.path += pageQuery;
    if ("shown" in detail.elt.dataset) detail.path += shownQuery();
  });
  // A jump to an anchor also lands here.
  addEventListener("popstate", () => location.search !== writtenQuery && location.reload());
  // A page from the browser's cache may be older than a model or a preset.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
}

function start() {
  if ("invalid" in shown()) stand("invalid", location.search);
  else stand("current");
  writeUrl();
  markInvalidFields();
  const early = [...controls.elements].filter(wasEditedEarly);
  refreshLaterParts();
  for (const field of early) field.dispatchEvent(new Event("input", { bubbles: true }));
  if (!document.activeElement.list) finishTyping();
}

if (controls) {
  wireForm();
  keepPlaceAcrossSwaps();
  skipUnchangedNotes();
  // After htmx's own listener, which wires the page.
  document.addEventListener("DOMContentLoaded", start);
}
