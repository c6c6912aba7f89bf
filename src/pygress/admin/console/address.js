// All that a page shows is in its address: #PAGE[/HOST][?NAME=VALUE...]

export function current() {
  const [, page, host = "", query = ""] = /^#?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/s.exec(location.hash);
  // This decoder leaves a malformed escape as it is, where decodeURIComponent throws.
  const name = new URLSearchParams(`host=${host.replaceAll("&", "%26")}`).get("host");
  return { page: page || "hosts", host: name, query: Object.fromEntries(new URLSearchParams(query)) };
}

export function href({ page, host, query = {} }) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return `#${page}${host ? `/${encodeURIComponent(host)}` : ""}${given.size ? `?${given}` : ""}`;
}
