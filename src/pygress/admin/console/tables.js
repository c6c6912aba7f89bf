// The columns of each table, and what tells its rows apart.

import { href } from "./address.js";
import { badge, code, counted, el, few, lines, note } from "./dom.js";

const DAY_SECONDS = 86400;
const STANDINGS = { valid: "good", expiring: "warning" };
const FAULTS = {
  shut: "shut",
  "missing-service": "no such Service",
  "missing-port": "no such port",
  "no-endpoints": "no endpoints",
  "proxy-rejected": "rejected by a proxy",
};

const hostLink = (host) => el("a", { href: href({ page: "hosts", host }) }, host);
const diagnosticsLink = (q, content) => el("a", { href: href({ page: "diagnostics", query: { q } }) }, content);
const place = (item) => [item.object, item.file && note(item.line ? `${item.file}:${item.line}` : item.file)];
const day = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 10);
const problem = ({ condition, reason, message }) => el("div", {}, badge("warning", reason), note(`${condition}: ${message}`));

function fault({ kind, text }, host) {
  const mark = badge("error", FAULTS[kind] ?? kind);
  const hasDiagnostic = kind !== "no-endpoints";
  return el("div", {}, hasDiagnostic ? diagnosticsLink(host, mark) : mark, note(text));
}

function match({ path, conditions }, written) {
  const condition = (c) => note(`${c.negate ? "not " : ""}${c.subject} ${c.name} ${c.comparison} ${c.value}`);
  const kind = path.kind + (path.ignore_case ? ", any case" : "");
  return [code(written || path.value || "/"), " ", badge("info", kind), conditions.map(condition)];
}

function action({ action: shown, host, shut }) {
  if (shut) return fault({ kind: "shut", text: `503: ${shut}` }, host);
  if (shown.type === "Redirect") return [`${shown.status} to `, code(shown.location)];
  if (shown.type === "Respond") return `answers ${shown.status}`;
  const total = shown.destinations.reduce((sum, { weight }) => sum + weight, 0);
  const share = (weight) => weight < total && ` ${Math.round((weight * 1000) / total) / 10}%`;
  const name = (target) => (target.status ? `answers ${target.status}` : code(target.address));
  return lines(shown.destinations.map(({ target, weight }) => [name(target), share(weight)]));
}

function policy({ type, description, is_guard: isGuard, ...settings }) {
  const title = type.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  const body = [note(isGuard ? `A guard that demands ${description}` : description), el("pre", {}, JSON.stringify(settings, null, 1))];
  return el("details", { "data-key": type }, el("summary", {}, title), body);
}

function endpoints({ name, endpoint_count: count, endpoints: addresses, fault: found }, host) {
  if (found) return fault(found, host);
  return el("details", { "data-key": name }, el("summary", {}, counted(count, "endpoint")), note(name), lines(addresses.map(code)));
}

function validity({ starts, expires, standing }) {
  const left = expires - Date.now() / 1000;
  const remaining = left < 2 * DAY_SECONDS ? counted(Math.floor(left / 3600), "hour") : counted(Math.floor(left / DAY_SECONDS), "day");
  const mark = badge(STANDINGS[standing] ?? "error", standing in STANDINGS ? remaining : standing);
  return [standing === "not yet valid" ? `from ${day(starts)}` : day(expires), " ", mark];
}

export const HOSTS = {
  key: ({ gateway, table, name }) => `${gateway} ${table} ${name}`,
  columns: {
    Host: (host) => [hostLink(host.name), host.gateway !== "ingress" && note(`Gateway ${host.gateway}`)],
    State: (host) => (host.faults.length ? few(host.faults.map((each) => fault(each, host.name)), 3) : badge("good", "serving")),
    Routes: (host) => host.routes,
    "Written in": (host) => few(host.ingresses, 3),
    TLS: (host) => (host.passthrough ? "passthrough" : host.certificate ?? (host.tls && "default certificate")),
  },
};

export const ROUTES = {
  key: ({ gateway, table, origin }) => `${gateway} ${table} ${origin.object} ${origin.field} ${origin.role}`,
  columns: {
    "#": (_, index) => index + 1,
    Match: ({ matches, origin }) => lines(matches.map((each) => match(each, origin.path))),
    Action: action,
    Endpoints: (route) => route.backends.map((backend) => endpoints(backend, route.host)),
    Policies: (route) => route.policies.map(policy),
    Origin: ({ origin, gateway }) => [place(origin), origin.role && note(origin.role), gateway !== "ingress" && note(`Gateway ${gateway}`)],
  },
};

export const LEFT_OUT = {
  key: (item) => item.object,
  columns: { Ingress: place, Cause: (item) => (item.causes.length ? lines(item.causes) : "Another route takes its requests.") },
};

export const DIAGNOSTICS = {
  key: ({ object, file, code: name, field }) => `${object ?? file} ${name} ${field}`,
  columns: {
    Severity: (found) => [badge(found.severity), note(found.code)],
    Object: place,
    Cause: (found) => [found.message, found.field && note(found.field)],
    "Effect on traffic": (found) => found.effect,
  },
};

export const CERTIFICATES = {
  key: ({ secret, use }) => `${secret} ${use}`,
  columns: {
    Secret: (certificate) => [certificate.secret, note(certificate.use)],
    Expires: validity,
    Certificates: ({ members }) => few(members.map((member) => [member.subject, note(validity(member))]), 4),
    Names: (certificate) => few(certificate.names, 4),
    "Used for": (certificate) => few(certificate.hosts.map(hostLink), 4),
  },
};

function listener({ name, port, protocol, hosts, backends }) {
  return [code(`${protocol} :${port}`), ` ${name}`, note(hosts === null ? `to ${backends.join(", ") || "nothing"}` : counted(hosts, "host"))];
}

function declared({ listeners, problems, ...object }) {
  const section = ({ name, routes, problems: own }) => [`${name}: ${counted(routes, "route")}`, own.map(problem)];
  return [place(object), problems.map(problem), lines(listeners.map(section))];
}

export const GATEWAYS = {
  key: (gateway) => gateway.id,
  columns: {
    Gateway: (gateway) => gateway.id,
    "Listens on": ({ listeners }) => (listeners.length ? lines(listeners.map(listener)) : badge("error", "nothing")),
    "Written in": ({ objects }) => lines(objects.map(declared)),
  },
};

function policyState({ object, problems, diagnostics }) {
  const finding = (each) => el("div", {}, diagnosticsLink(object, badge(each.severity, each.code)), note(`${each.message}; ${each.effect}`));
  return problems.length || diagnostics.length ? [problems.map(problem), few(diagnostics.map(finding), 3)] : badge("good", "no problem found");
}

export const POLICIES = { key: (item) => item.object, columns: { Policy: place, State: policyState } };

export const PROXIES = {
  key: (proxy) => `${proxy.id} ${proxy.address}`,
  columns: {
    Node: (proxy) => [proxy.id, note(proxy.address)],
    State: (proxy) => badge(proxy.state),
    Transport: (proxy) => [proxy.transport, note(`${proxy.layout} layout`)],
    Rejections: (proxy) => lines(proxy.rejections.map(({ type, message }) => [message, note(type)])),
  },
};
