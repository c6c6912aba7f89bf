"""Where Higress reads an annotation otherwise than ingress-nginx, and where pygress departs from Higress."""

import re
from collections.abc import Iterator
from typing import Any

from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.frontends.annotations.declaration import Option, Verdict
from pygress.frontends.annotations.families import access, balancing, canary, retry, server_tls
from pygress.frontends.annotations.values import Written

_Entries = dict[Option[Any], list[Written]]

# The names that Higress 2.2 reads, besides those that only it has.
_SHARED = """
affinity app-root auth-tls-secret backend-protocol canary canary-by-cookie canary-by-header
canary-by-header-pattern canary-by-header-value canary-weight canary-weight-total cors-allow-credentials
cors-allow-headers cors-allow-methods cors-allow-origin cors-expose-headers cors-max-age custom-http-errors
default-backend enable-cors force-ssl-redirect load-balance permanent-redirect permanent-redirect-code
proxy-next-upstream proxy-next-upstream-timeout proxy-next-upstream-tries proxy-ssl-name proxy-ssl-secret
proxy-ssl-server-name rewrite-target session-cookie-expires session-cookie-max-age session-cookie-name
session-cookie-path ssl-cipher ssl-passthrough ssl-redirect temporal-redirect upstream-hash-by upstream-vhost
use-regex whitelist-source-range
"""
SHARED = frozenset(_SHARED.split())
NOTES = {
    "whitelist-source-range": "`*` admits every client",
    "ssl-cipher": "only colons separate the suites, so a list with commas is ignored",
    "permanent-redirect": "the query is kept, and the path too if the URL has none",
    "temporal-redirect": "the query is kept, and the path too if the URL has none",
    "app-root": "the query is kept",
    "enable-cors": "a preflight gets 200, and a request without Origin gets no CORS headers",
    "cors-allow-origin": "`*` is answered with the caller's origin, and `*.` covers any number of labels",
    "canary-by-cookie": "it is unused beside `canary-by-header`",
    "affinity": "any value switches the cookie on",
    "proxy-next-upstream-tries": "without `proxy-next-upstream`, any 5xx status is retried",
}

# For each name: the values with which it shows, and how pygress differs.
DIFFERENCES = {
    "custom-http-errors": (r".*", "the page's Service gets ingress-nginx's headers, such as X-Code"),
    "upstream-hash-by": (
        r"(?!\$(?:request_uri|host|remote_addr|(?:http|arg)_[\w-]+)$).*",
        "Higress would not hash by this, but take the endpoints in turn",
    ),
    "proxy-next-upstream": (
        r".*(?:error|timeout|invalid_header).*",
        "a backend's 5xx is retried only if it is listed, where Higress retries all",
    ),
    "canary-by-header-value": (r".*[\\*+?()|\[\]{}^$].*", "it is plain text, where Higress reads a regex"),
    "proxy-next-upstream-tries": (r"1[1-9]|[2-9][0-9]|[0-9]{3,}", retry.TRIES.note),
}
_ANY_5XX = " ".join(["error", *(f"http_{status}" for status in range(500, 512))])


def as_higress_reads(own: _Entries, diagnostics: list[Diagnostic]) -> _Entries:
    """The same annotations, spelt so that the families give them Higress's meaning."""
    diagnostics += _differences(own)
    entries = dict(own)

    def respell(option: Option[Any], text: str) -> None:
        entries[option] = [own[option][0]._replace(text=text)]

    def drop(option: Option[Any], problem: str) -> None:
        entry = entries.pop(option)[0]
        diagnostics.append(entry.finding(Code.INACTIVE_ANNOTATION, f"{entry.name} {problem}"))

    if access.ALLOW in own and "*" in map(str.strip, own[access.ALLOW][0].text.split(",")):
        respell(access.ALLOW, "0.0.0.0/0, ::/0")
    if balancing.AFFINITY in own:
        respell(balancing.AFFINITY, "cookie")
    if (ciphers := own.get(server_tls.CIPHERS)) and ciphers[0].name == "ssl-cipher":
        if suites := [suite for suite in ciphers[0].text.split(":") if "," not in suite]:
            respell(server_tls.CIPHERS, ":".join(suites))
        else:
            drop(server_tls.CIPHERS, "needs colons between its suites, in Higress too")
    if canary.HEADER in own and canary.COOKIE in own:
        drop(canary.COOKIE, "is unused beside canary-by-header, in Higress too")
    if retry.CASES not in own and (other := own.get(retry.TRIES) or own.get(retry.TIMEOUT)):
        entries[retry.CASES] = [other[0]._replace(text=_ANY_5XX)]
    return entries


def is_read_by_higress(option: Option[Any], name: str) -> bool:
    return option.higress_only or name in SHARED


def _differences(own: _Entries) -> Iterator[Diagnostic]:
    for option, (entry, *_) in own.items():
        values, difference = DIFFERENCES.get(entry.name, ("(?!)", ""))
        if re.fullmatch(values, entry.text, re.DOTALL):
            yield entry.finding(Code.DIFFERS, f"{entry.name} differs: {difference}", Effect.DIFFERS)
        elif option.verdict is Verdict.SAME and not is_read_by_higress(option, entry.name):
            message = f"{entry.name} differs: it acts here, though Higress does not honour it"
            yield entry.finding(Code.DIFFERS, message, Effect.DIFFERS)
