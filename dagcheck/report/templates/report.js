"use strict";
const one = (selector) => document.querySelector(selector);
const every = (selector) => [...document.querySelectorAll(selector)];
const toggle = (button) => {
  const pressed = button.getAttribute("aria-pressed") !== "true";
  button.setAttribute("aria-pressed", pressed);
  return pressed;
};

function setUpDrawing() {
  const frame = one("#graph .frame");
  let chosen = null;

  function centreOnChosen() {
    const target = one("#graph .badge.chosen") ?? one("#graph .node.chosen");
    if (!target) return;
    const inner = target.getBoundingClientRect(), outer = frame.getBoundingClientRect();
    frame.scrollBy(inner.left - outer.left - outer.width / 2, inner.top - outer.top - outer.height / 2);
  }

  function choose(number) {
    chosen = number === chosen ? null : number;
    const lists = (numbers) => (numbers ?? "").split(" ").includes(chosen);
    for (const mark of every("#graph [data-findings]")) {
      mark.classList.toggle("chosen", lists(mark.dataset.findings));
      mark.classList.toggle("held", lists(mark.dataset.held));
    }
    for (const finding of every(".finding")) {
      finding.classList.toggle("chosen", lists(finding.dataset.finding));
      finding.querySelector("button").setAttribute("aria-pressed", lists(finding.dataset.finding));
    }
    one("#graph").classList.toggle("focused", chosen !== null);
    centreOnChosen();
  }

  for (const finding of every(".finding")) {
    finding.addEventListener("click", (event) => {
      // Opening a detail or copying text is not a request to select.
      if (event.target.closest("details")) return;
      if (!event.target.closest("button") && !getSelection().isCollapsed) return;
      choose(finding.dataset.finding);
      if (chosen && event.target.closest("button")) frame?.scrollIntoView({ block: "nearest" });
    });
  }
  for (const badge of every("#graph .badge")) {
    badge.addEventListener("click", () => choose(badge.dataset.findings));
  }
  if (!frame) return;
  const zoom = one("#zoom"), drawing = frame.querySelector("svg");
  zoom.hidden = drawing.viewBox.baseVal.width < frame.clientWidth && drawing.viewBox.baseVal.height < frame.clientHeight;
  zoom.addEventListener("click", () => {
    frame.classList.toggle("zoomed", toggle(zoom));
    centreOnChosen();
  });
}

// Only one page of rows is in the document at a time, so the size of the table hardly matters.
function setUpTable() {
  const grid = one("#grid");
  if (!grid) return;
  const rows = JSON.parse(one("#rows").textContent); // a cell is its text, or [text, the number to sort by]
  const textOf = (cell) => (Array.isArray(cell) ? cell[0] : cell);
  const collator = new Intl.Collator("en", { numeric: true });
  let matching = rows, start = 0, size = Number(grid.dataset.page);

  function show() {
    const body = document.createElement("tbody"), page = matching.slice(start, start + size);
    for (const row of page) {
      const line = body.appendChild(document.createElement("tr"));
      if (one("#status")) line.className = row[0];
      for (const cell of row) line.insertCell().textContent = textOf(cell);
    }
    grid.tBodies[0].replaceWith(body);
    const [first, last, found, total] = [start + 1, start + page.length, matching.length, rows.length]
      .map((number) => number.toLocaleString("en"));
    const noun = one("#count").dataset.noun, filtered = found === total ? "" : `, filtered from ${total}`;
    one("#count").textContent = page.length ? `Showing ${first} to ${last} of ${found} ${noun}${filtered}.` : `No ${noun} match.`;
    one("#previous").disabled = start === 0;
    one("#next").disabled = start + size >= matching.length;
  }

  function filter() {
    const words = one("#search").value.toLowerCase().split(/[\s,]+/).filter(Boolean);
    const status = one("#status")?.value;
    matching = rows.filter((row) => {
      const text = words.length ? row.filter((cell) => !Array.isArray(cell)).join(" ").toLowerCase() : "";
      return (!status || status === row[0] || status === `finding ${row[2][0]}`) && words.every((word) => text.includes(word));
    });
    start = 0;
    show();
  }

  function sort(header) {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1, column = header.cellIndex;
    for (const other of every("#grid th")) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    rows.sort(({ [column]: a }, { [column]: b }) => {
      if (!Array.isArray(a)) return sign * collator.compare(a, b);
      return (a[1] === null) - (b[1] === null) || sign * (a[1] - b[1]); // blanks go last either way
    });
    filter();
  }

  for (const header of every("#grid th")) header.addEventListener("click", () => sort(header));
  for (const control of every("#search, #status")) control.addEventListener("input", filter);
  one("#previous").addEventListener("click", () => { start -= size; show(); });
  one("#next").addEventListener("click", () => { start += size; show(); });
  one("#all").addEventListener("click", (event) => {
    size = toggle(event.target) ? Infinity : Number(grid.dataset.page);
    filter();
  });
  // Paper has no Next button, so a table of modest size is printed whole.
  let onScreen;
  addEventListener("beforeprint", () => {
    onScreen = [start, size];
    if (matching.length <= 500) [start, size] = [0, Infinity];
    show();
  });
  addEventListener("afterprint", () => { [start, size] = onScreen; show(); });
  one(".controls").hidden = false;
  for (const button of every(".controls button")) button.hidden = rows.length <= size;
  show();
}

setUpDrawing();
setUpTable();
