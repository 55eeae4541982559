// What every page shares: dialogs, copying, file inputs and failed requests.
"use strict";

const byId = (id) => document.getElementById(id);

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

let failedElement = null;

// It stays until the element that failed succeeds, or it is clicked away.
function showFailure(text, element = null) {
  failedElement = element;
  byId("failure").textContent = text;
  byId("failure").hidden = !text;
}

on("click", "[data-opens]", (button) => byId(button.dataset.opens).showModal());

on("submit", "[data-confirm]", (form, event) => {
  if (!confirm(form.dataset.confirm)) event.preventDefault();
});

async function copy(button, text) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else {
    // Plain HTTP on a network has no clipboard API.
    const field = Object.assign(document.createElement("textarea"), { value: text });
    button.after(field);
    field.select();
    document.execCommand("copy");
    field.remove();
  }
  button.dataset.label ??= button.textContent;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = button.dataset.label), 1500);
}
on("click", "[data-copy]", (button) => copy(button, byId(button.dataset.copy).textContent));
on("click", "[data-copy-from]", async (button) => {
  const answer = await fetch(button.dataset.copyFrom).catch(() => null);
  if (answer?.ok && !answer.redirected) copy(button, await answer.text());
  else showFailure("Nothing was copied. Reload the page, and try again.");
});
// The same file must also count as a new choice.
on("click", "#patch-file", (input) => {
  input.value = "";
  byId("patch-review").replaceChildren();
});
// On a slow line a file is chosen before htmx listens, since htmx waits for the charts' script.
document.addEventListener("DOMContentLoaded", () => {
  if (byId("patch-file")?.files.length) htmx.trigger("#patch-file", "change");
});

// Half a model's name is a search, not yet a mistake. Nor is gpt-5 on the way to gpt-5-mini.
function isStillTyping({ value, list }, event) {
  const begun = [...list.options].filter((option) => option.value.startsWith(value));
  const isKey = event.data?.length === 1 || event.inputType?.startsWith("delete");
  const isListed = begun.some((option) => option.value === value);
  return Boolean(value) && (!isListed || (isKey && begun.length > 1));
}

// On a page that replays, the last choice wins over earlier ones that it contradicts.
const chosenModel = () => [...byId("models").options].find(({ value }) => value === byId("model").value);
const needsWindow = (option) => "needsWindow" in option.dataset;

function emptyFields(form, selector) {
  for (const field of form.querySelectorAll(selector)) field.value = "";
}

// A model for all agents replaces each agent's own. A listed one brings its window and its server.
for (const type of ["input", "change", "keydown"]) {
  on(type, "#controls #model", (input, event) => {
    const option = chosenModel();
    const isDone = { input: !isStillTyping(input, event), change: true, keydown: event.key === "Enter" };
    const isMistyped = !option && !byId("window").value;
    if (!input.value || !isDone[type] || isMistyped) return;
    emptyFields(input.form, "[name^='model.'], [name^='price.']");
    if (option && !needsWindow(option)) emptyFields(input.form, "#window, #guard, #server");
  });
}
on("input", "#controls #max_tokens", ({ form }) => emptyFields(form, "#slots [name^='max_tokens.']"));
// A hosted model has a window of its own, so a typed window replaces that choice.
on("input", "#controls #window", ({ value }) => {
  const option = chosenModel();
  const isHosted = option && !needsWindow(option) && !option.value.startsWith("own/");
  if (value && isHosted) byId("model").value = "";
});

// Captured, so that a file over its limit is refused before anything sends it.
document.addEventListener(
  "change",
  (event) => {
    const input = event.target;
    if (!input.files?.length) return;
    if (input === failedElement) showFailure("");
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    if (size > Number(input.dataset.most)) {
      event.stopPropagation();
      input.closest("dialog")?.close();
      const { limit, hint = "" } = input.dataset;
      showFailure(`That is over the limit of ${limit}, so nothing was sent. ${hint}`.trim(), input);
      input.value = "";
    } else if ("submits" in input.dataset) {
      input.form.submit();
      input.value = "";
    }
  },
  true,
);

function failureOf(xhr) {
  if (!xhr.status) return "Chaintune does not answer. Is it still running?";
  const isPlain = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  return isPlain ? xhr.responseText : `The server answered ${xhr.status}.`;
}

// A failure is shown in the place that the answer would have filled, and stays until one does.
function onFailure({ detail: { elt, xhr, target } }) {
  if (elt.id === "controls") return;
  if (!("failure" in elt.dataset)) return showFailure(failureOf(xhr), elt);
  elt.classList.add("failed");
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const notice = make("p", { className: "notice error", textContent: `${failureOf(xhr)} ` });
  if (elt.matches("[hx-trigger*=retry]")) {
    const onclick = () => htmx.trigger(elt, "retry");
    notice.append(make("button", { className: "link", textContent: "Try again", onclick }));
  }
  (elt.dataset.failure ? byId(elt.dataset.failure) : target).replaceChildren(notice);
}

document.addEventListener("htmx:beforeOnLoad", ({ detail: { elt, xhr } }) => {
  if (elt === failedElement && xhr.status < 400) showFailure("");
});
document.addEventListener("htmx:sendError", onFailure);
document.addEventListener("htmx:responseError", onFailure);
on("click", "#failure", () => showFailure(""));
on("click", "#notices button", (button) => button.parentElement.remove());

if (byId("files")) {
  const files = byId("files");
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    files.form.classList.add("over");
  });
  document.addEventListener("dragleave", () => files.form.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    files.form.classList.remove("over");
    if (!event.dataTransfer.files.length) return;
    files.files = event.dataTransfer.files;
    files.dispatchEvent(new Event("change", { bubbles: true }));
  });
}

if (byId("upload")) {
  const [form, files, progress] = ["upload", "files", "upload-progress"].map(byId);
  const [bar, label] = progress.children;
  form.addEventListener("htmx:beforeSend", ({ detail: { xhr } }) => {
    byId("upload-error").replaceChildren();
    progress.hidden = false;
    bar.value = 0;
    label.textContent = "Uploading";
    xhr.upload.addEventListener("progress", ({ loaded, total }) => {
      bar.value = loaded / total;
      label.textContent = `Uploading, ${Math.floor((100 * loaded) / total)}%`;
    });
    xhr.upload.addEventListener("load", () => {
      bar.removeAttribute("value");
      label.textContent = "Uploaded. Rebuilding the histories…";
    });
  });
  form.addEventListener("htmx:afterRequest", () => {
    progress.hidden = true;
    files.value = "";
  });
}
