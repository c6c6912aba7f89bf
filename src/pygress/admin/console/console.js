// Every value reaches the page as a text node, so nothing from a manifest is ever parsed as markup.

const PAGE_SIZE = 50;
const STATUS_PERIOD_MS = 5000;
const TYPING_PAUSE_MS = 120;
const DAY_SECONDS = 86400;
const EXPIRY_WARNING_DAYS = 21;

function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const badge = (kind, text = kind) => el("span", { className: `badge ${kind}` }, text);
const note = (text) => el("small", {}, text);
const code = (text) => el("code", {}, text);
const lines = (items) => items.map((item) => el("div", {}, item));
const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const failure = (error) => el("p", { className: "error" }, error.message);
const hostLink = (name) => el("a", { href: `#hosts/${encodeURIComponent(name)}` }, name);
const few = (items, most) => [lines(items.slice(0, most)), items.length > most && note(`and ${items.length - most} more`)];
const place = (item) => [item.object, item.file && note(item.line ? `${item.file}:${item.line}` : item.file)];

async function api(path, options) {
  const response = await fetch(`api/${path}`, options);
  const body = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  if (!response.ok) throw new Error(body.error);
  return body;
}

function listing(path, columns, { hint, fixed = {} }) {
  const results = el("div");
  const search = hint && el("input", { type: "search", placeholder: hint, ariaLabel: hint });
  let latest = 0;
  let typing;

  async function load(offset) {
    const turn = ++latest;
    const query = new URLSearchParams({ ...fixed, q: search?.value ?? "", offset, limit: PAGE_SIZE });
    const shown = await api(`${path}?${query}`).then(
      (page) => (page.total ? [table(columns, page.items, offset), pager(page, offset, load)] : [el("p", {}, "None.")]),
      (error) => [failure(error)],
    );
    if (turn === latest) results.replaceChildren(...shown);
  }

  search?.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(load, TYPING_PAUSE_MS, 0);
  });
  load(0);
  return el("div", {}, search, results);
}

function table(columns, items, offset) {
  const head = el("tr", {}, Object.keys(columns).map((title) => el("th", {}, title)));
  const row = (item, index) => el("tr", {}, Object.values(columns).map((cell) => el("td", {}, cell(item, offset + index))));
  return el("table", {}, el("thead", {}, head), el("tbody", {}, items.map(row)));
}

function pager({ total, items }, offset, load) {
  if (items.length === total) return "";
  const end = offset + items.length;
  return el(
    "div",
    { className: "pager" },
    `${number(offset + 1)}–${number(end)} of ${number(total)}`,
    el("button", { disabled: offset === 0, onclick: () => load(offset - PAGE_SIZE) }, "Previous"),
    el("button", { disabled: end >= total, onclick: () => load(end) }, "Next"),
  );
}

function match({ path, conditions }) {
  const condition = (c) => note(`${c.negate ? "not " : ""}${c.subject} ${c.name} ${c.comparison} ${c.value}`);
  const kind = path.kind + (path.ignore_case ? ", any case" : "");
  return [code(path.value || "/"), " ", badge("info", kind), conditions.map(condition)];
}

function action(shown) {
  if (shown.type === "Redirect") return [`${shown.status} to `, code(shown.location)];
  if (shown.type === "Respond") return `answers ${shown.status}`;
  if (shown.type === "Shut") return [badge("error", "503"), note(shown.reason)];
  const total = shown.destinations.reduce((sum, { weight }) => sum + weight, 0);
  const share = (weight) => weight < total && ` ${Math.round((weight * 1000) / total) / 10}%`;
  const name = (target) => (target.status ? `answers ${target.status}` : code(target.address));
  return lines(shown.destinations.map(({ target, weight }) => [name(target), share(weight)]));
}

function policy({ type, ...settings }) {
  const title = type.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return el("details", {}, el("summary", {}, title), el("pre", {}, JSON.stringify(settings, null, 1)));
}

function endpoints({ name, endpoint_count: count, endpoints: addresses }) {
  if (!count) return el("div", {}, badge("warning", "no endpoints"), note(name));
  return el("details", {}, el("summary", {}, counted(count, "endpoint")), note(name), lines(addresses.map(code)));
}

function expiry({ expires }) {
  const days = Math.floor((expires - Date.now() / 1000) / DAY_SECONDS);
  const kind = days < 0 ? "error" : days < EXPIRY_WARNING_DAYS ? "warning" : "good";
  const date = new Date(expires * 1000).toISOString().slice(0, 10);
  return [date, " ", badge(kind, days < 0 ? "expired" : counted(days, "day"))];
}

const HOSTS = {
  Host: (host) => hostLink(host.name),
  Routes: (host) => host.routes,
  Ingresses: (host) => few(host.ingresses, 3),
  TLS: (host) => (host.passthrough ? "passthrough" : host.certificate ?? (host.tls && "default certificate")),
};
const ROUTES = {
  "#": (_, index) => index + 1,
  Match: (route) => lines(route.matches.map(match)),
  Action: (route) => action(route.action),
  Endpoints: (route) => route.backends.map(endpoints),
  Policies: (route) => route.policies.map(policy),
  Origin: ({ origin }) => [place(origin), origin.role && note(origin.role)],
};
const DIAGNOSTICS = {
  Severity: (found) => [badge(found.severity), note(found.code)],
  Object: place,
  Cause: (found) => [found.message, found.field && note(found.field)],
  "Effect on traffic": (found) => found.effect,
};
const CERTIFICATES = {
  Secret: (certificate) => certificate.secret,
  Expires: expiry,
  Names: (certificate) => few(certificate.names, 4),
  "Served for": (certificate) => few(certificate.hosts.map(hostLink), 4),
};
const PROXIES = {
  Node: (proxy) => [proxy.id, note(proxy.address)],
  State: (proxy) => badge(proxy.state),
  Transport: (proxy) => [proxy.transport, note(`${proxy.layout} layout`)],
  Rejections: (proxy) => lines(proxy.rejections.map(({ type, message }) => [message, note(type)])),
};

function headersOf(text) {
  const pairs = text.split("\n").filter((line) => line.trim()).map((line) => {
    const colon = line.indexOf(":");
    if (colon < 1) throw new Error(`"${line}" is not NAME: VALUE`);
    return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
  });
  return Object.fromEntries(pairs);
}

function explainForm() {
  const field = (title, tag, properties) => el("label", {}, title, el(tag, properties));
  const answer = el("div", { className: "answer" });
  async function onsubmit(event) {
    event.preventDefault();
    const question = Object.fromEntries(new FormData(event.target));
    try {
      const body = JSON.stringify({ ...question, headers: headersOf(question.headers) });
      answer.replaceChildren(el("pre", {}, (await api("explain", { method: "POST", body })).text));
    } catch (error) {
      answer.replaceChildren(failure(error));
    }
  }
  const form = el(
    "form",
    { onsubmit },
    field("URL", "input", { name: "url", required: true, placeholder: "https://shop.example.com/cart" }),
    field("Method", "input", { name: "method", value: "GET" }),
    field("Client address", "input", { name: "client", value: "127.0.0.1" }),
    field("Headers, one a line", "textarea", { name: "headers", rows: 3, placeholder: "x-canary: always" }),
    el("button", {}, "Explain"),
  );
  return el("div", {}, form, answer);
}

const PAGES = {
  hosts: (name) =>
    name
      ? el("div", {}, el("h1", {}, name), listing("routes", ROUTES, { fixed: { host: name } }))
      : listing("hosts", HOSTS, { hint: "Search by host, Ingress or path" }),
  diagnostics: () => listing("diagnostics", DIAGNOSTICS, { hint: "Search by object, code or text" }),
  certificates: () => listing("certificates", CERTIFICATES, { hint: "Search by Secret or host" }),
  proxies: () => listing("proxies", PROXIES, { hint: "Search by node or state" }),
  explain: explainForm,
};

function show() {
  const [wanted, argument = ""] = location.hash.slice(1).split("/");
  const page = Object.hasOwn(PAGES, wanted) ? wanted : "hosts";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${page}`;
  document.querySelector("main").replaceChildren(PAGES[page](decodeURIComponent(argument)));
}

async function showStatus() {
  const parts = await api("status").then(
    ({ unready, hosts, diagnostics: { error, warning } }) => [
      counted(hosts, "host"),
      error > 0 && badge("error", counted(error, "error")),
      warning > 0 && badge("warning", counted(warning, "warning")),
      unready.length ? badge("warning", unready.join("; ")) : badge("good", "ready"),
    ],
    () => [badge("error", "out of reach")],
  );
  document.querySelector("#status").replaceChildren(...parts.filter(Boolean));
}

addEventListener("hashchange", show);
setInterval(() => document.hidden || showStatus(), STATUS_PERIOD_MS);
show();
showStatus();
