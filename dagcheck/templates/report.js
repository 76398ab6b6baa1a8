"use strict";
const one = (selector) => document.querySelector(selector);
const every = (selector) => [...document.querySelectorAll(selector)];
const toggle = (button) => {
  const pressed = button.getAttribute("aria-pressed") !== "true";
  button.setAttribute("aria-pressed", pressed);
  return pressed;
};

const onClick = (selector, act) => document.addEventListener("click", (event) => {
  const target = event.target.closest(selector);
  if (target) act(target, event);
});

// One finding can be selected, and with it one of its edits, by their numbers as text.
let chosen = {};

function choose(finding, edit) {
  chosen = { finding, edit };
  const lists = (numbers) => (numbers ?? "").split(" ").includes(finding);
  for (const mark of every(".drawing [data-findings]")) {
    mark.classList.toggle("chosen", lists(mark.dataset.findings) && (mark.dataset.edit ?? edit) === edit);
    mark.classList.toggle("held", lists(mark.dataset.held));
  }
  for (const part of every("[data-finding]")) {
    const isChosen = lists(part.dataset.finding) && (part.dataset.edit ?? edit) === edit;
    part.classList.toggle("chosen", isChosen);
    part.querySelector("button").setAttribute("aria-pressed", isChosen);
  }
  for (const text of every(".repaired")) {
    text.hidden = text.dataset.edit !== (text.closest(".chosen") ? edit : "0");
  }
  for (const holder of every(".frame, .close-up")) {
    holder.classList.toggle("focused", Boolean(finding) && holder.matches(".frame, .chosen *"));
  }
  centreOnChosen();
}

function centreOnChosen() {
  const target = one(".frame [data-edit].chosen") ?? one(".frame .badge.chosen") ?? one(".frame .node.chosen");
  if (!target) return;
  const frame = one(".frame"), inner = target.getBoundingClientRect(), outer = frame.getBoundingClientRect();
  frame.scrollBy(
    inner.left + inner.width / 2 - outer.left - outer.width / 2,
    inner.top + inner.height / 2 - outer.top - outer.height / 2,
  );
}

onClick("[data-finding]", (part, { target }) => {
  // Opening a detail, pressing another button or copying text is not a request to select.
  if (target.closest("summary, .takeaway, [data-apply]")) return;
  if (!target.closest("button") && !getSelection().isCollapsed) return;
  const { finding, edit } = part.dataset;
  if (finding === chosen.finding && (edit ?? chosen.edit) === chosen.edit) return choose();
  choose(finding, edit ?? "0");
  if (target.closest("h3 button, #plan")) one(".frame")?.scrollIntoView({ block: "nearest" });
});
onClick(".frame .badge", ({ dataset }) => (dataset.findings === chosen.finding ? choose() : choose(dataset.findings, "0")));
onClick("#zoom", (button) => {
  one(".frame").classList.toggle("zoomed", toggle(button));
  centreOnChosen();
});

function download(name, text) {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(new Blob([text])) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

const sourceOf = (button) => button.closest(".takeaway").querySelector(".source");
onClick("[data-download]", (button) => download(button.dataset.download, sourceOf(button).textContent));
onClick("[data-copy]", async (button) => {
  const source = sourceOf(button);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    // A page that came by plain HTTP may not write to the clipboard.
    source.closest("details")?.setAttribute("open", "");
    getSelection().selectAllChildren(source);
    button.textContent = "Selected: press Ctrl+C";
  }
  setTimeout(() => { button.textContent = "Copy"; }, 2500);
});

// Only one page of rows is in the document at a time, so the size of the table hardly matters.
function setUpTable() {
  const grid = one("#grid");
  if (!grid) return;
  // A cell is escaped HTML, or [a figure, the number to sort by]. A row ends with the numbers of its names.
  const { rows, names } = JSON.parse(one("#rows").textContent);
  const folded = names.map((name) => name.toLowerCase());
  const collator = new Intl.Collator("en", { numeric: true });
  let matching = rows, start = 0, size = Number(grid.dataset.page);

  function show() {
    const body = document.createElement("tbody"), page = matching.slice(start, start + size);
    for (const row of page) {
      const line = body.appendChild(document.createElement("tr"));
      if (one("#status")) line.className = row[0];
      for (const cell of row.slice(0, -1)) {
        Object.assign(line.insertCell(), Array.isArray(cell) ? { textContent: cell[0] } : { innerHTML: cell });
      }
    }
    grid.tBodies[0].replaceWith(body);
    const [first, last, found, total] = [start + 1, start + page.length, matching.length, rows.length]
      .map((number) => number.toLocaleString("en"));
    const noun = one("#count").dataset.noun, filtered = found === total ? "" : `, filtered from ${total}`;
    one("#count").textContent = page.length ? `Showing ${first} to ${last} of ${found} ${noun}${filtered}.` : `No ${noun} match.`;
    one("#previous").disabled = start === 0;
    one("#next").disabled = start + size >= matching.length;
  }

  // A whole name finds only that variable. Anything else finds what contains it.
  function matcher(word) {
    const numbers = (test) => new Set(names.flatMap((name, at) => (test(name, folded[at]) ? [at] : [])));
    const lower = word.toLowerCase();
    const whole = [numbers((name) => name === word), numbers((_, name) => name === lower)].find((found) => found.size);
    const found = whole ?? numbers((_, name) => name.includes(lower));
    return (row) => row.at(-1).some((at) => found.has(at))
      || (!whole && row.some((cell) => !Array.isArray(cell) && cell.toLowerCase().includes(lower)));
  }

  function filter() {
    const parted = (text, separator) => (folded.includes(text.trim().toLowerCase()) ? [text.trim()] : text.split(separator));
    const words = parted(one("#search").value, ",").flatMap((part) => parted(part, /\s+/)).filter(Boolean);
    const matchers = words.map(matcher), status = one("#status")?.value;
    matching = rows.filter(
      (row) => (!status || status === row[0] || status === `finding ${row[2][0]}`) && matchers.every((matches) => matches(row)),
    );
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
  onbeforeprint = () => {
    onScreen = [start, size];
    if (matching.length <= 500) [start, size] = [0, Infinity];
    show();
  };
  onafterprint = () => { [start, size] = onScreen; show(); };
  // After Back, the browser fills the controls in again, late and without an event of their own.
  onpageshow = () => setTimeout(filter);
  one(".controls").hidden = false;
  for (const button of every(".controls button")) button.hidden = rows.length <= size;
  filter();
}

if (one("#zoom")) {
  const drawing = one(".frame svg");
  one("#zoom").hidden = drawing.clientWidth >= drawing.viewBox.baseVal.width && !drawing.matches(".overview");
}
setUpTable();
