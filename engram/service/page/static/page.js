// Every screen works without this. It adds live updates, editing in place, selection and shortcuts.
// It builds no markup from text: all that it inserts was rendered, and escaped, by the service.

const PULSE_MS = 2000;
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const one = (selector, root = document) => root?.querySelector(selector);
const boxes = () => all(".pick input").filter((box) => box.checkVisibility());
const links = () => all("main a.text").filter((link) => link.checkVisibility());
const selected = () => all(".pick :checked");

async function ask(address) {
  const response = await fetch(address, { headers: { "Engram-Refresh": "1" } });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.text();
}

const screenAt = async (address) => new DOMParser().parseFromString(await ask(address), "text/html");

// Live updates

/** Returns false if a part was left as it is, because the visitor is working in it. */
async function refresh() {
  const fresh = await screenAt(location.href);
  const known = new Set(all(".row[id]").map((row) => row.id));
  let isComplete = true;
  for (const part of all("[data-live]")) {
    const next = fresh.getElementById(part.id);
    if (one(".editor, .pick :checked, :active", part)) {
      isComplete = false;
    } else if (next) {
      const focused = part.contains(document.activeElement) && document.activeElement;
      part.replaceChildren(...next.childNodes);
      for (const row of all(".row[id]", part)) row.classList.toggle("arrived", !known.has(row.id));
      if (focused) all(focused.tagName, part).find((each) => each.isEqualNode(focused))?.focus({ preventScroll: true });
    }
  }
  return isComplete;
}

async function follow(pulse) {
  if (!document.hidden) {
    try {
      const latest = await ask("/ui/pulse");
      if (latest !== pulse && (await refresh())) pulse = latest;
      one("#offline").hidden = true;
    } catch {
      one("#offline").hidden = false;
    }
  }
  setTimeout(follow, PULSE_MS, pulse);
}

// Editing in place

async function edit(link) {
  const holder = link.closest("[data-memory]");
  const editor = one(".editor", await screenAt(link.href).catch(() => null));
  if (!editor || !holder.isConnected) return location.assign(link.href); // That screen says what is wrong.
  if (!one(".editor", holder)) holder.append(editor);
  const field = one("textarea", holder);
  field.focus();
  field.setSelectionRange(field.value.length, field.value.length);
}

function cancel(editor) {
  const holder = editor.closest("[data-memory]");
  editor.remove();
  one("a.text, [data-key=e]", holder).focus();
}

// Selection

let lastBox;

function count() {
  one("#selected").value = `${selected().length} selected`;
}

function select(some, checked) {
  for (const box of some) box.checked = checked;
  count();
}

function pick(box, asRange) {
  const list = boxes();
  const [from, to] = [list.indexOf(box), list.indexOf(lastBox)].sort((a, b) => a - b);
  select(asRange && from >= 0 ? list.slice(from, to + 1) : [box], box.checked);
  lastBox = box;
}

const selectAll = () => select(boxes(), !boxes().every((box) => box.checked));

// Keys

const focusedRow = () => document.activeElement.closest(".row, .side") ?? one("article[data-memory]");
const indexOf = (row) => (row ? links().indexOf(one("a.text", row)) : -1);

function step(by) {
  links()[Math.max(0, indexOf(focusedRow()) + by)]?.focus();
}

function act(key, action) {
  const button = action && selected().length ? one(`#review [value=${action}]`) : one(`[data-key=${key}]`, focusedRow());
  button?.click();
}

const KEYS = {
  "/": () => (one("[type=search]") ? one("[type=search]").focus() : one("#menu [href^='/ui/timeline']").click()),
  "?": () => one("#keys").togglePopover(),
  j: () => step(1),
  k: () => step(-1),
  x: () => one(".pick input", focusedRow())?.click(),
  a: selectAll,
  e: () => act("e"),
  p: () => act("p", "pin"),
  f: () => act("f", "forget"),
};

function onKey(event) {
  const { key, target } = event;
  const editor = target.closest("[data-memory] .editor");
  const isTyping = target.matches("textarea, select, input:not([type=checkbox])");
  if (event.isComposing) return;
  if (key === "Escape") {
    if (editor) cancel(editor);
    else if (selected().length) select(selected(), false);
    else if (isTyping) target.blur();
    else if (!one(":popover-open")) one(".confirm [data-cancel]")?.click();
  } else if (key === "Enter" && target.matches("textarea")) {
    if (event.ctrlKey || event.metaKey || ("enterSends" in target.dataset && !event.shiftKey)) {
      event.preventDefault();
      target.form.requestSubmit();
    }
  } else if (key === "Enter" && (event.ctrlKey || event.metaKey) && !target.matches("a")) {
    one(".confirm .primary")?.click();
  } else if (key in KEYS && !isTyping && !editor && !(event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    KEYS[key]();
  }
}

function onClick(event) {
  const { target } = event;
  const link = target.closest("[data-key=e]");
  if (event.detail > 1 && target.closest("button")) {
    event.preventDefault(); // By the second click, the next conflict's button may lie where this one's did.
  } else if (link || target.matches("[data-memory] [data-cancel]")) {
    event.preventDefault();
    if (link) edit(link);
    else cancel(target.closest(".editor"));
  } else if (target.matches(".pick input")) pick(target, event.shiftKey);
  else if (target.matches("[data-select-all]")) selectAll();
}

// Filters

/** Arrow keys and digits change a field at every stroke, so such a change waits for Enter. */
let isStepping = false;
let waiting;

function onChange({ target }) {
  if (!target.matches("[data-instant] :is(select, [type=date])")) return;
  if (isStepping) waiting = target;
  else target.form.requestSubmit();
}

function onFilterKey({ key, altKey, target }) {
  isStepping = !altKey && key !== "Enter" && key !== " ";
  if (key === "Enter" && target === waiting) target.form.requestSubmit();
}

// The place in a list, to which an action or a memory's screen returns

const address = () => location.pathname + location.search;

function keepPlace({ target }) {
  const row = (target.closest("#review") ? selected()[0] : target)?.closest(".row");
  if (row) sessionStorage.place = JSON.stringify([address(), scrollY, indexOf(row)]);
  else if (target.closest("#menu")) delete sessionStorage.place;
}

function resumePlace() {
  const [list, top, index] = JSON.parse(sessionStorage.place ?? "[]");
  const named = document.getElementById(location.hash.slice(1));
  if (list === address()) {
    delete sessionStorage.place;
    scrollTo({ top });
    if (!named) (links()[index] ?? links().at(-1))?.focus();
  }
  one("a.text, button", named)?.focus();
}

function onShow({ persisted }) {
  if (persisted) return location.reload(); // A copy that was kept for Back may show what is forgotten by now.
  count();
  resumePlace();
}

if (one("#main")) {
  addEventListener("keydown", onKey);
  addEventListener("keydown", onFilterKey);
  addEventListener("pointerdown", () => (isStepping = false));
  addEventListener("click", keepPlace);
  addEventListener("click", onClick);
  addEventListener("change", onChange);
  addEventListener("pageshow", onShow);
  if (one("#main [data-live]")) setTimeout(follow, PULSE_MS, one("#main").dataset.pulse);
}
