// The list of flows: a selection that outlasts its pages, and Back.
"use strict";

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
    history.replaceState({ selected }, "");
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
  on("change", "#list-controls select", refresh);
  on("input", "#list-text", () => {
    clearTimeout(typing);
    typing = setTimeout(refresh, 250);
  });
  form.addEventListener("submit", (event) => {
    if (event.submitter?.name === "to") return;
    event.preventDefault();
    refresh();
  });
  form.addEventListener("formdata", ({ formData }) => formData.set("flow", spelled(selected).join(",")));

  byId("flows").addEventListener("htmx:afterSwap", ({ detail }) => {
    // Verdicts that arrive by themselves leave the address to what the operator did last.
    if (detail.requestConfig?.elt.id !== "waiting") history.replaceState(null, "", byId("listed").dataset.url);
    showSelection();
  });
  byId("apply").hidden = true; // it stays the form's default button, for Enter
  showSelection();
}
