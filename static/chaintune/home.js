// The home page: the start form's downloads, and a selection that outlasts the list's pages.
"use strict";

// A data: address would leave the file, with its keys, in the browser's list of downloads.
on("click", "[data-saves]", ({ dataset }) => {
  const bytes = Uint8Array.from(atob(dataset.bytes), (letter) => letter.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: dataset.saves }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});

// Anywhere else, a dropped file is imported as a flow.
for (const input of document.querySelectorAll("#start [type=file]")) {
  for (const type of ["dragover", "drop"]) input.addEventListener(type, (event) => event.stopPropagation());
}

let isEdited = false; // since the form was last sent

function outdateAnswer() {
  isEdited = true;
  byId("answer").firstElementChild?.classList.add("outdated");
  for (const button of byId("answer").querySelectorAll("[data-saves], [data-copy]")) button.disabled = true;
}

on("input", "#start", outdateAnswer);
on("htmx:beforeSend", "#start", () => (isEdited = false));

byId("answer").addEventListener("htmx:afterSettle", () => {
  const answer = byId("answer").querySelector("section");
  if (isEdited) return outdateAnswer();
  history.replaceState(null, "", answer?.dataset.url ?? location.href);
  const faulty = document.querySelector("#start .field:has(.error-text:not(:empty)) :is(input, select)");
  (faulty ?? answer)?.focus({ preventScroll: !faulty });
  answer?.scrollIntoView({ block: "nearest" });
});

if (byId("list-controls")) {
  const form = byId("list-controls");
  const [all, status] = [() => byId("all-flows"), byId("selected")];
  const ticks = () => document.querySelectorAll("#listed tbody [name=flow]");
  const [hint, most] = [status.textContent, Number(status.dataset.most)];
  let selected = new Set(history.state?.selected);
  let typing;

  // They are spelled like 1-40,45.
  function matching() {
    return (all()?.value.split(",") ?? []).flatMap((span) => {
      const [first, last = first] = span.split("-").map(Number);
      return Array.from({ length: last - first + 1 }, (_, step) => first + step);
    });
  }

  function spelled(ids) {
    const starts = [...ids].filter((id) => !ids.has(id - 1));
    return starts.map((first) => {
      let last = first;
      while (ids.has(last + 1)) last++;
      return last > first ? `${first}-${last}` : first;
    });
  }

  // A flow that the filter hides is not selected.
  function showSelection() {
    const ids = matching();
    // Until every verdict is there, a filter by verdict also hides flows that will match.
    if (!byId("waiting")) selected = new Set(ids.filter((id) => selected.has(id)));
    const count = selected.size;
    for (const tick of ticks()) tick.checked = selected.has(Number(tick.value));
    if (all()) Object.assign(all(), { checked: count === ids.length, indeterminate: count > 0 && count < ids.length });
    const excess = count > most ? `, but at most ${most} go together` : "";
    status.textContent = count ? `${count.toLocaleString("en")} selected${excess}` : hint;
    status.classList.toggle("bad", count > most);
    for (const button of form.querySelectorAll("[name=to]")) button.disabled = !count || count > most;
  }

  function refresh() {
    clearTimeout(typing);
    htmx.trigger(form, "refresh");
  }

  on("change", "#listed [name=flow]", (tick) => {
    if (tick === all()) selected = new Set(tick.checked ? matching() : []);
    else selected[tick.checked ? "add" : "delete"](Number(tick.value));
    showSelection();
  });
  on("change", "#list-controls :is(select, #list-model, #list-window)", refresh);
  on("input", "#list-text", () => {
    clearTimeout(typing);
    typing = setTimeout(refresh, 250);
  });
  form.addEventListener("submit", (event) => {
    if (event.submitter?.name === "to") return history.replaceState({ selected }, ""); // for Back
    event.preventDefault();
    refresh();
  });
  form.addEventListener("formdata", ({ formData }) => formData.set("flow", spelled(selected).join(",")));

  // The release is asked once.
  on("change", "#start-pentagi", ({ value }) => {
    byId("list-pentagi").value = value;
    refresh();
  });
  on("change", "#list-pentagi", ({ value }) => {
    byId("start-pentagi").value = value;
    outdateAnswer();
  });

  byId("flows").addEventListener("htmx:afterSwap", ({ detail }) => {
    // Verdicts that arrive by themselves leave the address to what the operator did last.
    if (detail.requestConfig?.elt.id !== "waiting") history.replaceState(null, "", byId("listed").dataset.url);
    showSelection();
  });
  byId("apply").hidden = true; // it stays the form's default button, for Enter
  showSelection();
}
