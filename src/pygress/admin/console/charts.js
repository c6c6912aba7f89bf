// Envoy keeps only totals, so the charts begin when the page is opened.

import { el } from "./dom.js";

const MOST_SAMPLES = 60;
const [WIDTH, HEIGHT] = [72, 18];

let history = { host: null, samples: [] };

export function record(host, counts) {
  if (history.host !== host) history = { host, samples: [] };
  history.samples = [...history.samples.slice(-MOST_SAMPLES), { time: performance.now() / 1000, counts }];
}

export function charts(route) {
  const services = route.backends.map(({ service }) => service);
  const isOwn = ({ object, service }) => object === route.origin.object && (service ? services.includes(service) : !services.length);
  const totals = history.samples.map(({ time, counts }) => ({ time, ...sum(counts.filter(isOwn)) }));
  const steps = totals.slice(1).map((now, index) => step(totals[index], now));
  if (!steps.length) return el("div", { class: "chart" }, "measuring");
  return [
    chart(steps.map(({ rate }) => rate), (rate) => `${rate.toFixed(1)} requests/s`),
    chart(steps.map(({ errors }) => errors), (share) => `${(share * 100).toFixed(1)}% errors`),
    chart(steps.map(({ slow }) => slow), (bound) => (bound === Infinity ? "95% not within 10 s" : `95% within ${bound * 1000} ms`)),
  ];
}

function sum(counts) {
  const total = { errors: 0, within: new Map() };
  for (const { errors, within } of counts) {
    total.errors += errors;
    for (const [text, count] of Object.entries(within)) {
      const bound = text === "+Inf" ? Infinity : Number(text);
      total.within.set(bound, (total.within.get(bound) ?? 0) + count);
    }
  }
  return total;
}

function step(before, now) {
  const added = (bound) => (now.within.get(bound) ?? 0) - (before.within.get(bound) ?? 0);
  const requests = added(Infinity);
  if (requests <= 0) return { rate: 0, errors: null, slow: null }; // below zero after a restart of Envoy
  const slow = Math.min(...[...now.within.keys()].filter((bound) => added(bound) >= requests * 0.95));
  return { rate: requests / (now.time - before.time), errors: (now.errors - before.errors) / requests, slow };
}

function chart(values, describe) {
  const latest = values.findLast((value) => value !== null);
  if (latest === undefined) return null;
  const drawn = values.map((value) => Math.min(value ?? 0, 1e9));
  const top = Math.max(...drawn) || 1;
  const point = (value, index) => `${(index * WIDTH) / Math.max(drawn.length - 1, 1)},${HEIGHT - 1 - (value / top) * (HEIGHT - 2)}`;
  const line = el("polyline", { points: drawn.map(point).join(" ") });
  return el("div", { class: "chart" }, el("svg", { width: WIDTH, height: HEIGHT, "aria-hidden": "true" }, line), describe(latest));
}
