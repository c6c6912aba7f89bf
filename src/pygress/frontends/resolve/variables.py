"""nginx's `$variables` in users' text."""

import re
from collections.abc import Mapping

from pygress.diagnostics import quoted
from pygress.model.text import Source, Text, Variable

_REFERENCE = re.compile(r"\$(?:([1-9])|\{(\w+)\}|([A-Za-z_]\w*))", re.ASCII)
_PREFIXES = {"http_": Source.HEADER, "cookie_": Source.COOKIE, "arg_": Source.ARGUMENT}

HOST = Variable(Source.HOST)
AUTHORITY = Variable(Source.HEADER, ":authority")
SCHEME = Variable(Source.SCHEME)
REQUEST_URI = Variable(Source.REQUEST_URI)
CLIENT_ADDRESS = Variable(Source.CLIENT_ADDRESS)

ROUTE_FACTS = ("namespace", "ingress_name", "service_name", "service_port", "location_path")

_NAMED = {
    "host": HOST,
    "server_name": HOST,
    "http_host": AUTHORITY,
    "best_http_host": AUTHORITY,
    "scheme": SCHEME,
    "pass_access_scheme": SCHEME,
    "request_method": Variable(Source.METHOD),
    "server_protocol": Variable(Source.PROTOCOL),
    "request_uri": REQUEST_URI,
    "escaped_request_uri": Variable(Source.ESCAPED_REQUEST_URI),
    "uri": Variable(Source.PATH),
    "document_uri": Variable(Source.PATH),
    "args": Variable(Source.QUERY),
    "query_string": Variable(Source.QUERY),
    "is_args": Variable(Source.QUERY_MARK),
    "remote_addr": CLIENT_ADDRESS,
    "binary_remote_addr": CLIENT_ADDRESS,
    "the_real_ip": CLIENT_ADDRESS,
    "proxy_add_x_forwarded_for": Variable(Source.FORWARDED_CHAIN),
    "server_port": Variable(Source.SERVER_PORT),
    "pass_port": Variable(Source.SERVER_PORT),
    "req_id": Variable(Source.REQUEST_ID),
    "request_id": Variable(Source.REQUEST_ID),
    "remote_user": Variable(Source.USER),
    "content_type": Variable(Source.HEADER, "content-type"),
    "content_length": Variable(Source.HEADER, "content-length"),
    **{fact: Variable(Source.ROUTE_FACT, fact) for fact in ROUTE_FACTS},
    "ssl_client_escaped_cert": Variable(Source.CERTIFICATE),
    "ssl_client_verify": Variable(Source.CERTIFICATE_STATUS),
    "ssl_client_s_dn": Variable(Source.CERTIFICATE_SUBJECT),
    "ssl_client_i_dn": Variable(Source.CERTIFICATE_ISSUER),
}


def parse_text(text: str, own: Mapping[str, Text] | None = None) -> Text:
    """`own` holds variables that the caller defines. Raises ValueError for an unknown one."""
    parts: list[str | Variable] = []
    position = 0
    for matched in _REFERENCE.finditer(text):
        name = matched[1] or matched[2] or matched[3]
        parts.append(text[position : matched.start()])
        parts.extend(own[name] if own and name in own else (_variable(name),))
        position = matched.end()
    return joined((*parts, text[position:]))


def joined(text: Text) -> Text:
    """The same text, with neighbouring literals merged and empty ones dropped."""
    parts: list[str | Variable] = []
    for part in text:
        if isinstance(part, str) and parts and isinstance(parts[-1], str):
            parts[-1] += part
        elif part:
            parts.append(part)
    return tuple(parts)


def partitioned(text: Text, separator: str) -> tuple[Text, Text | None]:
    """What precedes and follows the first literal separator."""
    for index, part in enumerate(text):
        if isinstance(part, str) and separator in part:
            before, _, after = part.partition(separator)
            return joined((*text[:index], before)), joined((after, *text[index + 1 :]))
    return text, None


def _variable(name: str) -> Variable:
    lower = name.lower()
    if lower in _NAMED:
        return _NAMED[lower]
    if len(name) == 1 and name in "123456789":
        return Variable(Source.CAPTURE, name)
    for prefix, source in _PREFIXES.items():
        if lower.startswith(prefix) and len(name) > len(prefix):
            rest = name[len(prefix) :]
            return Variable(source, rest.lower().replace("_", "-") if source is Source.HEADER else rest)
    raise ValueError(f"uses the variable {quoted('$' + name)}, which pygress does not have")
