// Builds elements. Text only ever goes in as text nodes, so nothing that users type becomes markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return put(node, children);
}

/** Replace a node's children. Arrays are flattened, and false or null is left out. */
export function put(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

/** As put, but only when `facts` have changed, so that a button does not vanish under a finger. */
export function update(node, facts, build) {
  const key = JSON.stringify(facts);
  if (node.shown !== key) put(node, build());
  node.shown = key;
}

/** An element, from a tag with classes like "div.card". */
export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = fill(document.createElement(name), attributes, children);
  node.classList.add(...classes);
  return node;
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const ICONS = {
  pass: "M4 13l5 5L20 6",
  reject: "M5 5l14 14M19 5L5 19",
  warn: "M12 3L2 21h20zM12 10v5M12 18v.1",
  stop: "M8 2h8l6 6v8l-6 6H8l-6-6V8zM7 12h10",
  wait: "M8 5v14M16 5v14",
  info: "M12 2a10 10 0 100 20 10 10 0 000-20M12 11v6M12 7v.1",
  live: "M2 12h5l3-8 4 16 3-8h5",
  trends: "M3 3v18h18M8 17v-5M13 17V7M18 17v-8",
  history: "M10 3a7 7 0 100 14 7 7 0 000-14M15 15l6 6",
  limit: "M2 20c5 0 4-13 8-13s2 13 12 13M17 3v18",
  regions: "M3 8V3h5M16 3h5v5M21 16v5h-5M8 21H3v-5M8 8h8v8H8z",
  aim: "M12 5a7 7 0 100 14 7 7 0 000-14M12 1v7M12 16v7M1 12h7M16 12h7",
  teach: "M1 9l11-5 11 5-11 5zM6 12v5c3 3 9 3 12 0v-5",
  recipes: "M12 2l10 5-10 5L2 7zM2 12l10 5 10-5M2 17l10 5 10-5",
  check: "M12 2l8 3v7c0 5-4 8-8 10-4-2-8-5-8-10V5zM8 12l3 3 5-6",
  audit: "M5 2h14v20H5zM9 7h6M9 12h6M9 17h3",
};

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export const card = (title, ...children) => h("section.card", {}, title && h("h2", {}, title), children);
export const note = (...text) => h("p.note", {}, text);
export const row = (...children) => h("div.row", {}, children);
export const field = (label, input) => h("label.field", {}, h("span", {}, label), input);
export const link = (href, text, attributes = {}) => h("a.button", { href, ...attributes }, text);
export const badge = (kind, text) => h(`span.badge.${kind}`, {}, icon(kind), text);

export const figure = (label, value, small) =>
  h("div.figure", {}, h("span", {}, label), h("strong", {}, value), small && h("small", {}, small));

export const banner = (kind, title, text, action) =>
  h(`div.banner.${kind}`, {}, icon(kind), h("p", {}, h("strong", {}, title), " ", text), action);

export const select = (name, options, chosen) =>
  h("select", { name }, options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));

/** One of several choices, each a link. */
export const tabs = (choices, chosen, href) =>
  h("div.tabs", {}, choices.map(([value, text]) => h("a", { href: href(value), "aria-current": value === chosen && "true" }, text)));

/** On a phone each row becomes a block, with its headings beside its cells. */
export function table(headings, rows, empty) {
  if (!rows.length) return note(empty);
  const cells = (values) => values.map((value, column) => h("td", { "data-heading": headings[column] }, h("div", {}, value)));
  return h(
    "table",
    {},
    h("thead", {}, h("tr", {}, headings.map((heading) => h("th", {}, heading)))),
    h("tbody", {}, rows.map((values) => h("tr", {}, cells(values)))),
  );
}

export function toast(text, kind = "pass") {
  const node = put(document.querySelector("#toast"), banner(kind, "", text));
  node.hidden = false;
  node.onclick = () => (node.hidden = true);
  clearTimeout(node.timer);
  node.timer = setTimeout(node.onclick, kind === "pass" ? 3000 : 15000);
}

/** Run an action with its control disabled, and show why it failed if it does. */
async function attempt(control, action) {
  control.disabled = true;
  try {
    await action();
  } catch (error) {
    toast(error.message, "warn");
  } finally {
    control.disabled = false;
  }
}

export function button(text, action, kind = "plain") {
  const node = h(`button.${kind}`, { type: "button", onclick: () => attempt(node, action) }, text);
  return node;
}

/** `action` is given the fields' values by name. */
export function form(fields, submit, action, ...more) {
  const control = h("button.primary", {}, submit);
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(control, () => action(Object.fromEntries(new FormData(event.target))));
  };
  return h("form", { onsubmit }, fields, row(control, more));
}

/** Ask in a dialog. Resolves to whether `action` succeeded before it was closed. */
export function ask(title, fields, submit, action) {
  const problem = h("p.problem", { role: "alert" });
  const tried = async (values) => {
    try {
      await action(values);
      dialog.close("done");
    } catch (error) {
      put(problem, error.message);
    }
  };
  const cancel = button("Cancel", () => dialog.close());
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), form([fields, problem], submit, tried, cancel));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "done");
    };
  });
}
