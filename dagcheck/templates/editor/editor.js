// The server holds the graph and its history. The page holds only what is picked, and typing not yet applied.
const textBox = one("#text"), typingKey = `dagcheck${location.search}`;
let state = null, picked = {}, consent = null, polling = false, queue = Promise.resolve();

const address = (path, query = {}) => `${path}${location.search}&${new URLSearchParams(query)}`;
const asTyped = (text) => text.replaceAll("\r\n", "\n");
const isTyping = () => textBox.value !== asTyped(state.text);
const isSame = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const isolated = (text) => `\u2068${text}\u2069`;

function notify(text, question) {
  one("#notice").hidden = !text;
  one("#notice span").textContent = text ?? "";
  one("#consent").hidden = !question;
  one("#load").hidden = !question?.can_load;
  consent = question?.consent;
  if (text) one("#notice").scrollIntoView({ block: "nearest" });
  if (question) one("#dismiss").focus();
}

async function ask(url, options) {
  try {
    const response = await fetch(url, options);
    if (response.status === 413) return { refusal: "That text is too long to be a graph." };
    return await response.json();
  } catch {
    notify("The editor does not answer. Was dagcheck stopped? Download still gives you the graph.");
    one("#working").hidden = true;
    return null;
  }
}

// Commands go one after another, so that quick ones keep their order. The promise says whether it was done.
function send(command, refused = notify) {
  const obey = async () => {
    // Applied later, the typed text would undo this edit.
    if (isTyping() && !["text", "estimate"].includes(command.do)) {
      notify("Apply or discard what you typed in the graph's text first.");
      return showPicked(), false;
    }
    const body = JSON.stringify(command), headers = { "Content-Type": "application/json" };
    const answer = await ask(address("command"), { method: "POST", headers, body });
    if (answer?.refusal) refused(answer.refusal);
    if (!answer || answer.refusal) return showPicked(), false;
    notify(answer.question?.text, answer.question);
    show(answer, command.text);
    poll();
    return true;
  };
  return (queue = queue.then(obey));
}

async function poll() {
  if (polling) return;
  polling = true;
  do {
    const answer = await ask(address("state", { seen: state?.stamp ?? "" }));
    if (!answer) break;
    // An answer that an edit has overtaken is about an older graph.
    if (!state || parseInt(answer.stamp) >= parseInt(state.stamp)) show(answer);
  } while (!state.check);
  polling = false;
}

function show(news, applied) {
  const keepsTyping = state ? isTyping() && textBox.value !== applied : false, first = !state;
  state = { ...state, ...news };
  const [stage, done, total] = state.progress ?? ["Checking", 0, 0];
  one("#working span").textContent = total > 1 ? `${stage}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : stage;
  if (total > 1) one("progress").value = done / total; else one("progress").removeAttribute("value");
  one("#report").setAttribute("aria-busy", !state.check);
  one("#working").hidden = Boolean(state.check);
  if (!state.check) one("#announced").textContent = "";
  if (!news.parts) return;

  swapIn(news.parts);
  if (!keepsTyping) textBox.value = (first && sessionStorage.getItem(typingKey)) || state.text;
  showTyping();
  for (const [list, items] of [["#from", state.nodes], ["#to", state.nodes], ["#column", state.columns]]) {
    const select = one(list), value = select.value;
    if (isSame([...select.options].map((option) => option.value), ["", ...items.map(({ name }) => name)])) continue;
    select.replaceChildren(new Option("", ""), ...items.map(({ name, label }) => new Option(label, name)));
    select.value = value;
  }
  one("#undo").disabled = !state.edits.length;
  one("#redo").disabled = !state.canRedo;
  one("#saved").textContent = state.unsaved ? "not saved" : state.edits.length ? "saved" : "";
  showPicked();
}

function swapIn(parts) {
  const { node, link } = document.activeElement.dataset, inReport = document.activeElement.closest("#report");
  const plotsWereOpen = one("#plots")?.open;
  for (const [id, html] of Object.entries(parts)) document.getElementById(id).innerHTML = html;
  if (parts.report) {
    if (plotsWereOpen) one("#plots")?.setAttribute("open", "");
    setUpTable();
    one("#announced").textContent = every("#verdict :is(h1, h1 + p)").map((each) => each.textContent).join(". ");
    if (inReport) Object.assign(one("#verdict"), { tabIndex: -1 }).focus();
  }
  choose();
  if (node ?? link) every("#drawing [role=button]").find(({ dataset }) => dataset.node === node && dataset.link === link)?.focus({ preventScroll: true });
}

// What is picked: up to two nodes, which are the ends of any edges between them.
const edgeBetween = (...marks) => state.edges.find(([a, mark, b]) => marks.includes(mark)
  && isSame([a, b].sort(), [picked.from, picked.to].sort()));

function pick(from, to) {
  picked = { from: from || undefined, to: (to !== from && to) || undefined };
  showPicked();
}

function showPicked() {
  const first = state.nodes.find(({ name }) => name === picked.from), second = state.nodes.find(({ name }) => name === picked.to);
  [one("#from").value, one("#to").value] = [first?.name ?? "", second?.name ?? ""];
  const arrow = edgeBetween("->", "--"), hidden = edgeBetween("<->");
  for (const button of every("#edge, #hidden")) button.disabled = !(first && second);
  one("#edge").textContent = arrow ? "Remove edge" : "Add edge";
  one("#hidden").textContent = hidden ? "Remove hidden cause" : "Add hidden cause";
  one("#reverse").textContent = arrow?.[1] === "--" ? "Direct edge" : "Reverse edge";
  one("#reverse").disabled = !arrow;
  one("#drop").disabled = !first || Boolean(second);
  for (const box of every("[data-role]")) {
    box.disabled = one("#drop").disabled;
    box.checked = !box.disabled && first.roles.includes(box.dataset.role);
  }
  one("#estimate").checked = state.estimate;
  one("#add-node").disabled = !one("#column").value;
  for (const part of every("#drawing [role=button]")) {
    const { node, link } = part.dataset;
    const isPicked = node ? [picked.from, picked.to].includes(JSON.parse(node)) : [arrow, hidden].some((edge) => isSame(edge, JSON.parse(link)));
    part.classList.toggle("picked", isPicked);
    part.setAttribute("aria-pressed", isPicked);
  }
  one("#hint").textContent = first && second ? `Picked: ${isolated(first.label)} and ${isolated(second.label)}.`
    : first ? `Set the roles of ${isolated(first.label)}, or pick a second node.` : "Click two nodes to join them, or an edge to change it.";
}

function pickPart(part) {
  const { node, link } = part.dataset;
  if (link) {
    const [a, mark, b] = JSON.parse(link);
    pick(a, b);
    return one(mark === "<->" ? "#hidden" : "#edge").focus({ preventScroll: true });
  }
  const name = JSON.parse(node);
  if (name === picked.from && !picked.to) return pick();
  if (!picked.from || picked.to) return pick(name);
  pick(picked.from, name);
  one("#edge").focus({ preventScroll: true });
}

// After an edit nothing is picked, and the keyboard goes on from the node that was.
async function edit(command) {
  const from = JSON.stringify(picked.from);
  if (!(await send(command))) return;
  pick();
  const nodes = every("#drawing .node");
  (nodes.find(({ dataset }) => dataset.node === from) ?? nodes[0] ?? one("#from")).focus({ preventScroll: true });
}

const addOrRemove = (edge, mark) => edit(edge ? { do: "remove", edge } : { do: "add", edge: [picked.from, mark, picked.to] });

function showTyping() {
  for (const button of every("#apply-text, #discard-text")) button.disabled = !isTyping();
  if (isTyping()) return sessionStorage.setItem(typingKey, textBox.value);
  sessionStorage.removeItem(typingKey);
  one("#text-problem").textContent = "";
}

const applyText = () => send({ do: "text", text: textBox.value }, (problem) => {
  one("#text-problem").textContent = problem;
  one("#text-problem").scrollIntoView({ block: "nearest" });
});

async function save(consent) {
  if (!isTyping() || (await applyText())) send({ do: "save", consent });
}

const actions = {
  "#drawing [role=button]": pickPart,
  "#edge": () => addOrRemove(edgeBetween("->", "--"), "->"),
  "#hidden": () => addOrRemove(edgeBetween("<->"), "<->"),
  "#reverse": () => edit(edgeBetween("->") ? { do: "reverse", edge: edgeBetween("->") } : { do: "add", edge: [picked.from, "->", picked.to] }),
  "#drop": () => edit({ do: "remove node", node: picked.from }),
  "[data-role]": (box) => send({ do: "role", node: picked.from, role: box.dataset.role, on: box.checked }),
  "#estimate": (box) => send({ do: "estimate", on: box.checked }),
  "#add-node": async () => {
    const node = one("#column").value;
    if (await send({ do: "add node", node })) pick(node), one("#to").focus();
  },
  "[data-apply]": (button) => send({ do: "apply", check: state.check ?? 0, edit: button.dataset.apply }),
  "#undo": () => send({ do: "undo" }),
  "#redo": () => send({ do: "redo" }),
  "#save": () => save(),
  "#consent": () => save(consent),
  "#load": () => send({ do: "load" }),
  "#dismiss": () => notify(),
  "#download": (button) => download(button.dataset.name, isTyping() ? textBox.value : state.text),
  "#apply-text": applyText,
  "#discard-text": () => { textBox.value = state.text; showTyping(); },
};
for (const [selector, act] of Object.entries(actions)) onClick(selector, (target) => state && act(target));
for (const list of every("#from, #to")) list.addEventListener("input", () => pick(one("#from").value, one("#to").value));
one("#column").addEventListener("input", showPicked);
textBox.addEventListener("input", showTyping);

document.addEventListener("keydown", (event) => {
  const key = `${event.ctrlKey || event.metaKey ? "ctrl+" : ""}${event.shiftKey ? "shift+" : ""}${event.key?.toLowerCase()}`;
  const part = event.target.closest("#drawing [role=button]"), { node, link } = part?.dataset ?? {};
  const inText = event.target.matches("textarea, [type=search]"); // which has its own undo
  const act = {
    escape: () => { notify(); pick(); },
    "ctrl+s": one("#save") && actions["#save"],
    "ctrl+enter": event.target === textBox && applyText,
    "ctrl+z": !inText && actions["#undo"],
    "ctrl+y": !inText && actions["#redo"],
    "ctrl+shift+z": !inText && actions["#redo"],
    enter: part && (() => pickPart(part)),
    " ": part && (() => pickPart(part)),
    delete: part && (() => edit(link ? { do: "remove", edge: JSON.parse(link) } : { do: "remove node", node: JSON.parse(node) })),
  }[key];
  if (state && act) event.preventDefault(), act();
});
// Another tab may have made edits meanwhile.
addEventListener("focus", poll);
poll();
