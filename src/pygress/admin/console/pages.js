// A page has a title, controls that are drawn once, and results that are fetched again and again.

import { href } from "./address.js";
import { api } from "./api.js";
import { charts, record } from "./charts.js";
import { el, note, number, table } from "./dom.js";
import { EXPLAIN } from "./explain.js";
import * as tables from "./tables.js";

const PAGE_SIZE = 50;
const TYPING_PAUSE_MS = 150;

function searchBox(hint, { query }, go, filter) {
  const box = el("input", { type: "search", name: "q", value: query.q, placeholder: hint, "aria-label": hint, autocapitalize: "none" });
  const tick = filter && el("label", {}, el("input", { type: "checkbox", name: "failing", checked: "failing" in query }), filter);
  const form = el("form", { role: "search" }, box, tick);
  let typing;
  let isEditing = false; // a search that is typed in pieces is one step for Back
  function search(isFinal) {
    clearTimeout(typing);
    if (form.isConnected) go(Object.fromEntries(new FormData(form)), { replace: isEditing });
    isEditing = !isFinal;
  }
  form.oninput = ({ target }) => {
    clearTimeout(typing);
    typing = setTimeout(search, TYPING_PAUSE_MS, target !== box);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    search(true);
  };
  return form;
}

async function fetchPage(path, { query }, fixed = {}) {
  const page = /^[1-9]\d{0,5}$/.test(query.page) ? Number(query.page) : 1;
  const offset = (page - 1) * PAGE_SIZE;
  const filters = { q: query.q ?? "", ...("failing" in query && { failing: "true" }) };
  return { page, offset, ...(await api(path, { ...filters, ...fixed, offset, limit: PAGE_SIZE })) };
}

function listing(address, layout, { page, offset, total, items }) {
  const last = Math.max(Math.ceil(total / PAGE_SIZE), 1);
  const link = (text, to) => el("a", { "data-key": text, href: href({ ...address, query: { ...address.query, page: to } }) }, text);
  const range = items.length > 0 && `${number(offset + 1)}–${number(offset + items.length)} of ${number(total)}`;
  const pager = [range, page > 1 && link("Previous", Math.min(page - 1, last)), page < last && link("Next", page + 1)];
  return [
    items.length ? table(layout, items, offset) : el("p", {}, address.query.q ? "Nothing fits this search." : "None."),
    items.length < total && el("nav", { class: "pager", "aria-label": "Pages" }, pager),
  ];
}

function listPage(title, path, layout, hint, filter) {
  return {
    title,
    controls: (address, go) => searchBox(hint, address, go, filter),
    results: async (address) => listing(address, layout, await fetchPage(path, address)),
  };
}

async function hostResults(address) {
  const { host } = address;
  const [routes, details, traffic] = await Promise.all([fetchPage("routes", address, { host }), api("host", { host }), api("traffic", { host })]);
  if (traffic.items) record(host, traffic.items);
  const layout = traffic.items ? { ...tables.ROUTES, columns: { ...tables.ROUTES.columns, Traffic: charts } } : tables.ROUTES;
  const section = (title, own, items) => items.length > 0 && el("section", { "data-key": title }, el("h2", {}, title), table(own, items));
  return [
    listing(address, layout, routes),
    note(traffic.items ? "An object's routes to one Service share their traffic figures." : "No traffic figures: no Envoy of this process answers."),
    section("Ingresses without a route here", tables.LEFT_OUT, details.left_out),
    section("Diagnostics", tables.DIAGNOSTICS, details.diagnostics),
  ];
}

const ANYTHING = "URL, host, object, Service or file";
const PAGES = {
  hosts: listPage("Hosts", "hosts", tables.HOSTS, ANYTHING, "Only those that fail"),
  diagnostics: listPage("Diagnostics", "diagnostics", tables.DIAGNOSTICS, `Text, ${ANYTHING}`),
  gateways: listPage("Gateways", "gateways", tables.GATEWAYS, "Name"),
  policies: listPage("Policies", "policies", tables.POLICIES, "Object or file"),
  certificates: listPage("Certificates", "certificates", tables.CERTIFICATES, "URL, host or Secret"),
  proxies: listPage("Proxies", "proxies", tables.PROXIES, "Node or state"),
  explain: EXPLAIN,
};

export function pageAt({ page, host }) {
  if (page === "hosts" && host) return { title: host, results: hostResults };
  if (Object.hasOwn(PAGES, page)) return PAGES[page];
  return { title: "No such page", results: async () => el("a", { href: "#hosts" }, "Go to the hosts") };
}
