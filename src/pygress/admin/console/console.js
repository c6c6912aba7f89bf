// Shows the page that the address names, and keeps it current.

import { current, href } from "./address.js";
import { api, Refusal } from "./api.js";
import { badge, counted, el, failure, patch } from "./dom.js";
import { pageAt } from "./pages.js";

const REFRESH_MS = 2000;

const [heading, controls, results, status, stale] = ["h1", "#controls", "#results", "#status", "#stale"].map((name) =>
  document.querySelector(name),
);
let latest = 0;
let timer;
let currentAt = null;
let shownHash = null;

function go(query, { replace = false, state = null }) {
  const hash = href({ ...current(), query });
  history[replace || hash === location.hash ? "replaceState" : "pushState"](state, "", hash);
  shownHash = hash;
  refresh();
}

function open() {
  const address = current();
  const page = pageAt(address);
  const isSamePage = shownHash?.split("?")[0] === location.hash.split("?")[0];
  const isFirst = shownHash === null;
  const hadFocus = controls.contains(document.activeElement);
  shownHash = location.hash;
  document.title = `${page.title} · pygress`;
  heading.textContent = page.title;
  for (const link of document.querySelectorAll("header nav a")) link.ariaCurrent = link.hash === `#${address.page}` ? "page" : null;
  controls.replaceChildren(page.controls?.(address, go) ?? "");
  if (!isSamePage) results.replaceChildren();
  if (!isFirst && (!isSamePage || hadFocus)) heading.focus();
  refresh();
}

function summary({ unready, hosts, diagnostics: { error, warning } }) {
  const link = (kind, count) => count > 0 && el("a", { href: `#diagnostics?q=${kind}%5B` }, badge(kind, counted(count, kind)));
  const readiness = unready.length ? badge("warning", unready.join("; ")) : badge("good", "ready");
  return [counted(hosts, "host"), link("error", error), link("warning", warning), readiness];
}

function refused(error) {
  if (error instanceof Refusal) return failure(error);
  throw error;
}

async function refresh() {
  clearTimeout(timer);
  const turn = ++latest;
  const address = current();
  const answers = await Promise.all([api("status"), pageAt(address).results(address).catch(refused)]).catch(() => null);
  if (turn !== latest) return;
  if (answers) {
    currentAt = new Date();
    patch(results, el("div", {}, answers[1]));
  }
  patch(status, el("div", {}, answers ? summary(answers[0]) : badge("error", "out of reach")));
  const since = currentAt ? ` This page is from ${currentAt.toLocaleTimeString()}.` : "";
  patch(stale, el("p", {}, !answers && `Not current: pygress does not answer.${since}`));
  if (!document.hidden) timer = setTimeout(refresh, REFRESH_MS);
}

addEventListener("popstate", open);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
open();
