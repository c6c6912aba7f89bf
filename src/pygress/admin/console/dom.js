// Every value reaches the page as a text node, so nothing from a manifest is ever parsed as markup.

const SVG_TAGS = new Set(["svg", "polyline"]);

export function el(tag, attributes, ...children) {
  const element = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

// Makes `shown` hold what `wanted` holds. Nodes that stay are kept, and with them focus, selection and scroll.
export function patch(shown, wanted) {
  const keyOf = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;
  const spare = Map.groupBy(shown.childNodes, keyOf);
  const pairs = [...wanted.childNodes].map((node) => [spare.get(keyOf(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  pairs.forEach(([kept, node], index) => {
    if (kept) update(kept, node);
    if (shown.childNodes[index] !== (kept ?? node)) shown.insertBefore(kept ?? node, shown.childNodes[index] ?? null);
  });
}

function update(kept, node) {
  if (kept.nodeType === Node.TEXT_NODE) {
    if (kept.data !== node.data) kept.data = node.data;
    return;
  }
  for (const name of kept.getAttributeNames()) if (name !== "open" && !node.hasAttribute(name)) kept.removeAttribute(name);
  for (const { name, value } of node.attributes) if (kept.getAttribute(name) !== value) kept.setAttribute(name, value);
  patch(kept, node);
}

export const badge = (kind, text = kind) => el("span", { class: `badge ${kind}` }, text);
export const note = (...text) => el("small", {}, text);
export const code = (text) => el("code", {}, text);
export const lines = (items) => items.map((item) => el("div", {}, item));
export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const failure = (error) => el("p", { class: "error", role: "alert" }, error.message);
export const few = (items, most) => [lines(items.slice(0, most)), items.length > most && note(`and ${items.length - most} more`)];

export function table({ columns, key }, items, offset = 0) {
  const head = el("tr", {}, Object.keys(columns).map((title) => el("th", { scope: "col" }, title)));
  const cell = (title, content) => el("td", { "data-label": title }, el("div", {}, content));
  const row = (item, index) =>
    el("tr", { "data-key": key(item) }, Object.entries(columns).map(([title, show]) => cell(title, show(item, offset + index))));
  return el("table", {}, el("thead", {}, head), el("tbody", {}, items.map(row)));
}
