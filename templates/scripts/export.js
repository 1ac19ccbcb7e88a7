// Copy and CSV: the rows and columns in view, with bare numbers at full precision.

const FORMULA = /^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]/;

// Rows of numbers and strings. What stands under an estimate gets a row with a name of its own.
function records(table, words, select) {
  const view = select?.value ?? "se";
  const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, key) => values[key]);
  const ends = (name) => [fill(words.low, { name }), fill(words.high, { name })];
  const text = (cell) => (cell?.textContent ?? "").replace(/\s+/g, " ");
  const exact = (cell, key) => cell?.dataset[key]?.split(" ").map((n) => +n.replace("inf", "Infinity"));
  const headings = table.tHead ? lastHeadings(table) : [...table.rows[0].cells];
  const columns = headings.filter((cell) => !cell.hidden).flatMap(columnsOf).slice(1);
  // A column of intervals becomes two columns of numbers.
  const intervals = table.querySelectorAll("[data-ci]:not([data-views])");
  const doubled = new Set([...intervals].map((cell) => +cell.dataset.start));
  const result = [];
  let name = "";
  for (const row of [...table.rows].filter((row) => !row.hidden)) {
    const inHead = row.parentElement === table.tHead;
    const cells = columns.map((column) => {
      const cell = cellAt(row, column);
      return inHead || +cell?.dataset.start === column ? cell : null;
    });
    if (row.classList.contains("lower")) {
      const label = fill(words.beneath, { name, view: select?.selectedOptions[0].text ?? words.se });
      (view === "ci" ? ends(label) : [label]).forEach((each, end) => {
        const key = view === "se" ? "value" : view;
        result.push([each, ...cells.map((cell) => exact(cell, key)?.[end] ?? text(cell))]);
      });
      continue;
    }
    name = text(row.cells[0]);
    const fields = cells.flatMap((cell, index) => {
      if (!doubled.has(columns[index])) return exact(cell, "value") ?? [text(cell)];
      return exact(cell, "ci") ?? (headings.includes(cell) ? ends(text(cell)) : [text(cell), text(cell)]);
    });
    result.push([name, ...fields]);
  }
  return result;
}

function delimited(rows, separator) {
  const field = (value) => {
    if (typeof value === "number") return value;
    const text = value.replace(FORMULA, "'$&");
    return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return rows.map((row) => row.map(field).join(separator) + "\r\n").join("");
}

// The form that spreadsheets and word processors prefer when pasting.
function markup(rows) {
  const table = document.createElement("table");
  for (const row of rows) {
    const line = table.insertRow();
    for (const value of row) {
      const cell = line.insertCell();
      cell.textContent = typeof value === "number" ? value : value.replace(FORMULA, "\u2060$&");
      if (typeof value !== "number") cell.setAttribute("style", "mso-number-format:'\\@'");
    }
  }
  return table.outerHTML;
}

function copy(rows, button, status) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", delimited(rows, "\t"));
    event.clipboardData.setData("text/html", markup(rows));
    event.preventDefault();
  };
  // Unlike navigator.clipboard, this also works on an intranet page served without TLS.
  document.addEventListener("copy", fill);
  status.textContent = button.dataset[document.execCommand("copy") ? "done" : "failed"];
  document.removeEventListener("copy", fill);
  setTimeout(() => (status.textContent = ""), 2500);
}

function download(rows, name) {
  const link = document.createElement("a");
  // Excel needs the byte order mark to read UTF-8.
  link.href = URL.createObjectURL(new Blob(["\ufeff", delimited(rows, ",")], { type: "text/csv" }));
  link.download = `${name}.csv`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
