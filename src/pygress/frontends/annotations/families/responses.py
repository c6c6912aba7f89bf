import re

from msgspec import Struct

from pygress.diagnostics import Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Kind, Option, reported_apart
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.header_maps import header_map
from pygress.frontends.annotations.values import Values
from pygress.model.headers import HeaderEdit, HeaderEdits, Operation
from pygress.model.policies import Replacement, ResponsePart, ResponseRewrites
from pygress.model.text import Text

_ARGUMENT = re.compile(r""""([^"]*)"|'([^']*)'|(\S+)""")


def _plain(text: str) -> Text:
    if text.startswith("~"):
        raise ValueError("is a regex, and only plain text is supported here")
    return () if text in ("off", "false", "default") else kinds.template(text)


def _pair(text: str) -> tuple[Text, Text] | None:
    if text in ("off", "false"):
        return None
    parts = ["".join(groups) for groups in _ARGUMENT.findall(text)]
    if len(parts) != 2:
        raise ValueError("is not an old and a new value, separated by a space")
    return _plain(parts[0]), kinds.template(parts[1])


_PAIR = Kind("old and new value", _pair)
_NO_REGEX = "the `~regex` form is not supported"

CUSTOM_HEADERS = Option(
    "custom-headers",
    kinds.OBJECT_NAME,
    "A ConfigMap of response headers. Any name is allowed, unless `global-allowed-response-headers` is set.",
    on_error=Effect.ROUTE_DENIED,
)
COOKIE_DOMAIN = Option(
    "proxy-cookie-domain",
    _PAIR,
    "Replace this Domain in the backend's cookies.",
    note=_NO_REGEX,
    differs_if=reported_apart,
)
COOKIE_PATH = Option(
    "proxy-cookie-path", _PAIR, "Replace this start of their Path.", note=_NO_REGEX, differs_if=reported_apart
)
REDIRECT_FROM = Option(
    "proxy-redirect-from",
    Kind("text with variables", _plain),
    "Replace this start of Location and Refresh.",
    note=f"{_NO_REGEX}, and `default` replaces nothing",
    differs_if=lambda text: text == "default",
)
REDIRECT_TO = Option("proxy-redirect-to", kinds.TEMPLATE, "What to replace it with.")


class Responses(Struct, frozen=True):
    headers: tuple[HeaderEdit, ...]
    rewrites: ResponseRewrites | None


def build(values: Values) -> Responses:
    pairs = {
        ResponsePart.COOKIE_DOMAIN: values.get(COOKIE_DOMAIN),
        ResponsePart.COOKIE_PATH: values.get(COOKIE_PATH),
    }
    old, new = values.get(REDIRECT_FROM), values.get(REDIRECT_TO)
    if old and new:
        pairs[ResponsePart.LOCATION] = (old, new)
    elif old and not values.has(REDIRECT_TO):
        values.report_inactive((REDIRECT_FROM,), "proxy-redirect-to")
    replacements = tuple(Replacement(part, *pair) for part, pair in pairs.items() if pair)
    headers = values.config_map(CUSTOM_HEADERS, header_map) or {}
    return Responses(
        tuple(HeaderEdit(Operation.SET, *header) for header in headers.items()),
        ResponseRewrites(replacements) if replacements else None,
    )


FAMILY = Family(
    "Response headers",
    (CUSTOM_HEADERS, COOKIE_DOMAIN, COOKIE_PATH, REDIRECT_FROM, REDIRECT_TO),
    build,
    produces=(HeaderEdits, ResponseRewrites),
)
