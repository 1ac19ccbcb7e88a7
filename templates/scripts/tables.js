// What changes a table on screen: sorting, the switch under the estimates, hiding and filtering.

// Each cell keeps the columns that it was written for, whatever is hidden later.
function numberColumns(table) {
  for (const row of table.rows) {
    let start = row.classList.contains("lower") ? 1 : 0;
    for (const cell of row.cells) {
      Object.assign(cell.dataset, { start, span: cell.colSpan });
      start += cell.colSpan;
    }
  }
}

const columnsOf = (cell) => Array.from({ length: cell.dataset.span }, (_, i) => +cell.dataset.start + i);
const cellAt = (row, column) => [...row.cells].find((cell) => columnsOf(cell).includes(column));
const lastHeadings = (table) => [...table.tHead.rows[table.tHead.rows.length - 1].cells];
const nameOf = (body) => body.querySelector("tr:not(.title) > th")?.textContent ?? "";

function showColumns(table, shown) {
  for (const cell of table.querySelectorAll("th, td")) {
    const count = columnsOf(cell).filter((column) => column === 0 || shown(column)).length;
    cell.hidden = count === 0;
    if (count && count !== cell.colSpan) cell.colSpan = count;
  }
}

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
  const cell = (body) => (body.rows.length ? cellAt(body.rows[0], column) : null);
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

function makeSwitch(select, table, notice) {
  const cells = [...table.querySelectorAll("[data-views]")].map((cell) => {
    const { lead = "", trail = "", views } = cell.dataset;
    return { cell, views: { ...JSON.parse(views), se: [cell.textContent, lead, trail] } };
  });
  select.addEventListener("change", () => {
    for (const { cell, views } of cells) {
      const [text, lead, trail] = views[select.value] ?? ["", "", ""];
      cell.textContent = text;
      Object.assign(cell.dataset, { lead, trail });
    }
    notice.textContent = select.selectedOptions[0].dataset.notice ?? "";
  });
}

// A box for each model. Returns what shows the ticked ones, or all of them.
function makeModelBoxes(fieldset, table) {
  const across = fieldset.dataset.along === "columns";
  const models = across ? lastHeadings(table).slice(1) : [...table.tBodies];
  const boxes = models.map((model) => {
    const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: true });
    const label = document.createElement("label");
    label.append(box, across ? model.textContent : nameOf(model));
    fieldset.append(label);
    return box;
  });
  const show = (all = false) => {
    const shown = boxes.map((box) => all || box.checked);
    if (across) return showColumns(table, (column) => shown[column - 1]);
    // A title stays, since it also heads the rows that follow.
    models.forEach((body, index) => {
      for (const row of body.querySelectorAll("tr:not(.title)")) row.hidden = !shown[index];
    });
  };
  fieldset.hidden = models.length < 2;
  fieldset.addEventListener("change", () => show());
  return show;
}

// A level is found by its category's name too. The rows under the first rule are not terms.
function makeFilter(input, table, status) {
  const plain = (text) => text.normalize("NFKC").toLowerCase().trim();
  const terms = [];
  let heading = null;
  for (const body of table.tBodies) {
    if (body.classList.contains("rule") && !body.querySelector(".title")) break;
    const rows = [...body.querySelectorAll("tr:not(.title)")];
    if (rows[1]?.querySelector(".indent")) heading = rows.shift();
    else if (!body.querySelector(".indent")) heading = null;
    const text = plain(`${heading?.textContent ?? ""} ${rows[0]?.cells[0].textContent ?? ""}`);
    terms.push({ rows, heading, text });
  }
  const show = (all = false) => {
    const found = new Set(terms.filter(({ text }) => all || text.includes(plain(input.value))));
    for (const { heading } of terms) if (heading) heading.hidden = true;
    for (const term of terms) {
      for (const row of term.rows) row.hidden = !found.has(term);
      if (term.heading && found.has(term)) term.heading.hidden = false;
    }
    status.textContent = found.size ? "" : input.dataset.none;
  };
  input.addEventListener("input", () => show());
  return show;
}

// The row names stay put, so a column that slides under them is blanked until it is whole again.
function watchScrolling(box, table) {
  let covered = 0;
  const update = () => {
    const [names, ...headings] = lastHeadings(table).filter((cell) => !cell.hidden);
    const edge = names.getBoundingClientRect().right - 4;
    const under = headings.slice(0, -1).filter((cell) => cell.getBoundingClientRect().left < edge);
    const last = +(under.at(-1)?.dataset.start ?? 0);
    if (last === covered) return;
    covered = last;
    for (const cell of table.querySelectorAll("th, td")) {
      cell.classList.toggle("covered", cell.dataset.start > 0 && columnsOf(cell).at(-1) <= last);
    }
  };
  box.addEventListener("scroll", update, { passive: true });
  const observer = new ResizeObserver(() => {
    requestAnimationFrame(() => {
      box.classList.toggle("fits", table.offsetWidth <= box.offsetWidth);
      update();
    });
  });
  observer.observe(box);
  observer.observe(table);
}

// Copies of a table too wide for paper, each with the row names and a share of the columns.
function printedParts(table) {
  const zoom = +getComputedStyle(table).getPropertyValue("--print-zoom") || 1;
  const count = columnsOf(lastHeadings(table).at(-1)).at(-1);
  if (zoom >= 0.8) return [];
  // The names take about a fifth of each page.
  const each = Math.ceil(count / Math.ceil((1 / zoom - 0.2) / 0.8));
  return Array.from({ length: Math.ceil(count / each) }, (_, index) => {
    const part = table.cloneNode(true);
    part.classList.add("part");
    for (const element of part.querySelectorAll("[id]")) element.removeAttribute("id");
    showColumns(part, (column) => Math.floor((column - 1) / each) === index);
    return part;
  });
}
