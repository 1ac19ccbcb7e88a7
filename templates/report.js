"use strict";
// Sorting, the switch under the estimates, copying and CSV. The report reads in full without it.
(() => {
  const FORMULA = /^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]/;

  function makeSortable(table) {
    const original = [...table.tBodies];
    // Rows sort within runs. A run's title and rule stay at its top.
    const runs = [];
    for (const body of original) {
      const title = body.querySelector(".title");
      const rule = body.classList.contains("rule");
      if (title || rule || !runs.length) runs.push({ title, rule, bodies: [] });
      runs.at(-1).bodies.push(body);
    }
    const headings = [...table.tHead.rows[table.tHead.rows.length - 1].cells];
    let start = 0;
    for (const heading of headings) {
      const column = start;
      start += heading.colSpan;
      if (heading.tagName !== "TH" || heading.colSpan > 1) continue;
      const button = document.createElement("button");
      button.append(...heading.childNodes);
      heading.append(button);
      button.addEventListener("click", () => {
        const order = { ascending: "descending", descending: null, null: "ascending" }[
          heading.getAttribute("aria-sort")
        ];
        headings.forEach((other) => other.removeAttribute("aria-sort"));
        if (order) heading.setAttribute("aria-sort", order);
        for (const run of runs) arrange(table, run, column, order);
      });
    }
  }

  function arrange(table, run, column, order) {
    run.title?.remove();
    const bodies = [...run.bodies];
    const cell = (body) => (body.rows.length ? spread(body.rows[0])[column] : null);
    const sign = order === "ascending" ? 1 : -1;
    if (order) bodies.sort((a, b) => compare(cell(a), cell(b), sign));
    bodies.forEach((body, index) => body.classList.toggle("rule", run.rule && index === 0));
    if (run.title) bodies[0].prepend(run.title);
    table.append(...bodies);
  }

  // Numbers first, then words, then blanks, whichever way the column is sorted.
  function compare(a, b, sign) {
    const rank = (cell) => (cell?.dataset.value ? 0 : cell?.textContent ? 1 : 2);
    if (rank(a) !== rank(b) || rank(a) === 2) return rank(a) - rank(b);
    if (rank(a) === 0) return sign * (a.dataset.value - b.dataset.value);
    return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
  }

  // One entry for each column: null where another cell spans it.
  function spread(row) {
    const cells = [...row.cells].flatMap((cell) => [cell, ...Array(cell.colSpan - 1).fill(null)]);
    return row.previousElementSibling?.cells[0].rowSpan > 1 ? [null, ...cells] : cells;
  }

  function makeSwitch(select, table, notice) {
    const cells = [...table.querySelectorAll("[data-views]")].map((cell) => {
      const { lead = "", trail = "", value = "", views } = cell.dataset;
      return { cell, value, views: { ...JSON.parse(views), se: [cell.textContent, lead, trail] } };
    });
    select.addEventListener("change", () => {
      for (const { cell, value, views } of cells) {
        const [text, lead, trail] = views[select.value] ?? ["", "", ""];
        cell.textContent = text;
        Object.assign(cell.dataset, { lead, trail });
        cell.dataset.value = select.value === "se" ? value : numberIn(text);
      }
      notice.textContent = select.selectedOptions[0].dataset.notice ?? "";
    });
  }

  function numberIn(text) {
    const bare = text.replace(/^[([]|[)\]]$/g, "").replace(/,(?=\d{3})/g, "").replaceAll("−", "-");
    return /^-?[\d.]+(e[+-]?\d+)?$/.test(bare) ? bare : "";
  }

  // Numbers go out bare and in full, since a spreadsheet reads "(0.12)" as negative.
  function delimited(table, separator) {
    const field = (cell) => {
      if (cell?.dataset.value) return cell.dataset.value;
      const text = (cell?.textContent ?? "").replace(/\s+/g, " ").replace(FORMULA, "'$&");
      return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
    };
    return [...table.rows].map((row) => spread(row).map(field).join(separator) + "\r\n").join("");
  }

  // The table as it reads, for a word processor. A spreadsheet takes every cell as text.
  function formatted(table) {
    const copy = document.createElement("table");
    for (const row of table.rows) {
      const line = copy.insertRow();
      for (const cell of spread(row)) {
        const twin = line.insertCell();
        twin.textContent = (cell?.textContent ?? "").replace(FORMULA, "\u2060$&");
        twin.setAttribute("style", "mso-number-format:'\\@'");
      }
    }
    return copy.outerHTML;
  }

  function copy(table, button, status) {
    const fill = (event) => {
      event.clipboardData.setData("text/plain", delimited(table, "\t"));
      event.clipboardData.setData("text/html", formatted(table));
      event.preventDefault();
    };
    // Unlike navigator.clipboard, this also works on an intranet page served without TLS.
    document.addEventListener("copy", fill);
    status.textContent = button.dataset[document.execCommand("copy") ? "done" : "failed"];
    document.removeEventListener("copy", fill);
    setTimeout(() => (status.textContent = ""), 2500);
  }

  function download(table, name) {
    const link = document.createElement("a");
    // Excel needs the byte order mark to read UTF-8.
    link.href = URL.createObjectURL(new Blob(["\ufeff", delimited(table, ",")], { type: "text/csv" }));
    link.download = `${name}.csv`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  }

  for (const tools of document.querySelectorAll(".table > .tools")) {
    const find = (selector) => tools.parentElement.querySelector(selector);
    const table = find("table");
    tools.hidden = false;
    if ("sortable" in table.dataset && table.tHead) makeSortable(table);
    if (find("select")) makeSwitch(find("select"), table, find(".notice"));
    find(".copy").addEventListener("click", () => copy(table, find(".copy"), find(".tools [role=status]")));
    find(".download").addEventListener("click", () => download(table, tools.parentElement.id));
  }
})();
