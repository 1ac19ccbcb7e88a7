// Switches the controls on. The report reads in full without any of this.

for (const tools of document.querySelectorAll(".table > .tools")) {
  const find = (selector) => tools.parentElement.querySelector(selector);
  const [table, select, status] = ["table", "select", ".tools [role=status]"].map(find);
  const rows = () => records(table, tools.dataset, select);
  tools.hidden = false;
  numberColumns(table);
  if (select) makeSwitch(select, table, find(".notice"));
  find(".copy").addEventListener("click", () => copy(rows(), find(".copy"), status));
  find(".download").addEventListener("click", () => download(rows(), tools.parentElement.id));
  if (!table.tHead) continue;

  const choices = [];
  if (find(".models")) choices.push(makeModelBoxes(find(".models"), table));
  if (find("[type=search]")) choices.push(makeFilter(find("[type=search]"), table, status));
  if ("sortable" in table.dataset) makeSortable(table);
  watchScrolling(find(".scroll"), table);

  // A link must not lead to a row that the reader has hidden.
  for (const link of document.querySelectorAll(`a[href^="#${tools.parentElement.id}-row-"]`)) {
    link.addEventListener("click", () => {
      if (!document.querySelector(link.hash)?.querySelector("tr[hidden]")) return;
      for (const input of tools.parentElement.querySelectorAll("input")) {
        if (input.type === "search") input.value = "";
        else input.checked = true;
      }
      for (const show of choices) show();
    });
  }

  // Paper gets every model and term, since its reader cannot see that some were hidden.
  let parts = [];
  addEventListener("beforeprint", () => {
    if (parts.length) return;
    for (const show of choices) show(true);
    parts = printedParts(table);
    table.after(...parts);
    table.classList.toggle("split", parts.length > 0);
  });
  addEventListener("afterprint", () => {
    for (const part of parts.splice(0)) part.remove();
    table.classList.remove("split");
    for (const show of choices) show();
  });
}

document.querySelectorAll(".path").forEach(makePathSlider);
