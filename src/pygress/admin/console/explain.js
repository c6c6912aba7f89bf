// The form's question is in the address, but for headers that may be secret: those stay in this tab's history.

import { api, Refusal } from "./api.js";
import { el, note } from "./dom.js";

const SECRET_HEADER = /^[^:]*(auth|cookie|key|token|secret|session|password)[^:]*:/i;
const FIELDS = {
  url: ["URL", { required: true, placeholder: "https://shop.example.com/cart" }],
  method: ["Method", { placeholder: "GET" }],
  client: ["Client address", { placeholder: "127.0.0.1" }],
  gateway: ["Provisioned Gateway", { placeholder: "NAMESPACE/NAME" }],
};

const allHeaders = (query) => history.state?.headers ?? query.headers ?? "";

function controls({ query }, go) {
  const input = ([name, [title, more]]) => el("label", {}, title, el("input", { name, value: query[name], autocapitalize: "none", ...more }));
  const headers = el("textarea", { name: "headers", rows: 3, placeholder: "x-canary: always" }, allHeaders(query));
  const form = el(
    "form",
    {},
    Object.entries(FIELDS).map(input),
    el("label", {}, "Headers, one a line", headers, note("Cookies and credentials are left out of this page's address.")),
    el("button", {}, "Explain"),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    const shared = headers.value.split("\n").filter((line) => !SECRET_HEADER.test(line));
    go({ ...Object.fromEntries(new FormData(form)), headers: shared.join("\n") }, { state: { headers: headers.value } });
  };
  return form;
}

function headersOf(text) {
  const headers = new Map();
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const colon = line.indexOf(":");
    if (colon < 1) throw new Refusal(`"${line}" is not NAME: VALUE`);
    const [name, value] = [line.slice(0, colon).trim().toLowerCase(), line.slice(colon + 1).trim()];
    headers.set(name, [...(headers.get(name) ?? []), value]);
  }
  return Object.fromEntries(headers);
}

async function results({ query }) {
  if (!query.url) return null;
  const given = Object.keys(FIELDS).filter((name) => query[name]).map((name) => [name, query[name].trim()]);
  const body = JSON.stringify({ ...Object.fromEntries(given), headers: headersOf(allHeaders(query)) });
  return el("pre", { class: "answer" }, (await api("explain", {}, { method: "POST", body })).text);
}

export const EXPLAIN = { title: "Explain", controls, results };
