// What every page shares: dialogs, copying, file inputs and failed requests.
"use strict";

const byId = (id) => document.getElementById(id);

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

function showFailure(text) {
  byId("failure").textContent = text;
  byId("failure").hidden = !text;
}

on("click", "[data-opens]", (button) => byId(button.dataset.opens).showModal());

// The review was of settings that may now change. The same file must also count as a new choice.
on("click", "[data-opens=export], #patch-env", () => {
  byId("patch").reset();
  byId("patch-review").replaceChildren();
});

on("submit", "[data-confirm]", (form, event) => {
  if (!confirm(form.dataset.confirm)) event.preventDefault();
});

on("click", "[data-copy]", async (button) => {
  const source = byId(button.dataset.copy);
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(source.textContent);
  } else {
    // Plain HTTP on a network has no clipboard API.
    getSelection().selectAllChildren(source);
    document.execCommand("copy");
  }
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

// A model and a typed window exclude each other.
on("input", "[data-clears]", (input) => {
  if (input.value) byId(input.dataset.clears).value = "";
});
on("input", "#guard", () => {
  if (!byId("window").value) byId("window").focus();
});

// Captured, so that a file over its limit is refused before anything sends it.
document.addEventListener(
  "change",
  (event) => {
    const input = event.target;
    if (!input.files?.length || !input.dataset.most) return;
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    if (size > Number(input.dataset.most)) {
      event.stopPropagation();
      input.closest("dialog")?.close();
      showFailure(`That is over the limit of ${input.dataset.limit}, so nothing was sent.`);
      input.value = "";
    } else if ("submits" in input.dataset) {
      input.form.submit();
      input.value = "";
    }
  },
  true,
);

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.elt.id === "live") return;
  if (detail.successful) showFailure("");
});
document.addEventListener("htmx:sendError", () => {
  showFailure("Chaintune does not answer. Is it still running?");
});
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const isPlain = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  showFailure(isPlain ? xhr.responseText : `The server answered ${xhr.status}.`);
});
on("click", "#failure", () => showFailure(""));
on("click", "#notices button", (button) => button.parentElement.remove());

if (byId("upload")) {
  const [form, files, progress] = ["upload", "files", "upload-progress"].map(byId);
  const [bar, label] = progress.children;

  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("over");
  });
  document.addEventListener("dragleave", () => form.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    form.classList.remove("over");
    if (!event.dataTransfer.files.length) return;
    files.files = event.dataTransfer.files;
    files.dispatchEvent(new Event("change", { bubbles: true }));
  });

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
