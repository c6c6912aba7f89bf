"""The directives that configure a block, as against those that run in order."""

import ipaddress
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.snippets.syntax import Directive
from pygress.model.guards import IpAccess
from pygress.model.headers import HeaderEdit, Operation
from pygress.model.text import Text

Expand = Callable[[str], Text]

_WITHOUT_ALWAYS = (200, 201, 204, 206, 301, 302, 303, 304, 307, 308)
_HOP_BY_HOP = ("connection", "upgrade", "content-length", "transfer-encoding")  # Envoy sees to these itself
_SPAN = re.compile(r"([0-9]{1,9})([smhdwMy]?)")
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800, "M": 2592000, "y": 31536000}
_NEEDLESS = (
    *(
        "proxy_buffering",
        "proxy_buffer_size",
        "proxy_buffers",
        "proxy_busy_buffers_size",
        "proxy_http_version",
    ),
    *("client_body_buffer_size", "proxy_cache_bypass", "server_tokens", "log_not_found"),
)


@dataclass
class SnippetSettings:
    request: list[HeaderEdit] = field(default_factory=list)
    early_request: list[HeaderEdit] = field(default_factory=list)  # the auth service sees these too
    response: list[HeaderEdit] = field(default_factory=list)
    host: Text = ()
    content_type: str = ""
    address_rules: list[tuple[bool, str]] = field(default_factory=list)
    logs: bool = True

    def access(self) -> IpAccess | None:
        """nginx's first match, as two sets: a range is denied only where no earlier rule allowed it."""
        allowed: list[str] = []
        denied: list[str] = []
        for allows, text in self.address_rules:
            if text == "all":
                return (
                    IpAccess(None if allows else tuple(allowed), tuple(denied))
                    if denied or not allows
                    else None
                )
            if allows:
                allowed.append(text)
            else:
                denied += _without(text, allowed)
        return IpAccess(None, tuple(denied)) if denied else None


def read_settings(directives: Iterable[Directive], expand: Expand) -> SnippetSettings:
    settings = SnippetSettings()
    for directive in directives:
        try:
            if reader := READERS.get(directive.name):
                reader(directive, expand, settings)
        except ValueError as error:
            raise directive.refusal(f"has an argument that {error}") from None
    return settings


def _without(text: str, holes: list[str]) -> list[str]:
    left = [ipaddress.ip_network(text)]
    for hole in map(ipaddress.ip_network, holes):
        cut = [network for network in left if network.version == hole.version and network.overlaps(hole)]
        left = [network for network in left if network not in cut]
        for network in cut:
            left += network.address_exclude(hole) if network.prefixlen < hole.prefixlen else ()  # type: ignore[arg-type]
    return sorted(map(str, left))


def _set(name: str, value: Text, statuses: tuple[int, ...] = ()) -> HeaderEdit:
    operation = Operation.SET if value or statuses else Operation.REMOVE
    return HeaderEdit(operation, kinds.editable_header(name), value, statuses)


def _add_header(directive: Directive, expand: Expand, settings: SnippetSettings) -> None:
    name, value, *flags = directive.expect(2, 3)
    if flags not in ([], ["always"]):
        raise ValueError("is not `always`")
    if name.lower() not in _HOP_BY_HOP and (text := expand(value)):
        # Appended to the gateway's own, a Content-Type would make two.
        operation = Operation.SET if name.lower() == "content-type" else Operation.APPEND
        settings.response.append(
            HeaderEdit(operation, kinds.editable_header(name), text, () if flags else _WITHOUT_ALWAYS)
        )


def _more_headers(directive: Directive, expand: Expand, settings: SnippetSettings) -> None:
    arguments, is_input = list(directive.expect(1, 100)), "input" in directive.name
    statuses: tuple[int, ...] = ()
    while arguments[0] == "-s" and len(arguments) > 2 and not is_input:
        statuses += tuple(map(kinds.integer(100, 599).parse, arguments[1].split()))
        del arguments[:2]
    for argument in arguments:
        name, _, value = argument.partition(":")
        if name.startswith("-") or "*" in name:
            raise ValueError("is a wildcard, or an option other than a leading -s")
        if name.strip().lower() not in _HOP_BY_HOP:
            edit = _set(name.strip(), () if "clear" in directive.name else expand(value.strip()), statuses)
            (settings.early_request if is_input else settings.response).append(edit)


def _proxy_set_header(directive: Directive, expand: Expand, settings: SnippetSettings) -> None:
    name, value = directive.expect(2)
    if name.lower() == "host":
        settings.host = expand(kinds.matching("host name", r"[\w.:${}\[\]-]+").parse(value))
    elif name.lower() not in _HOP_BY_HOP:
        settings.request.append(_set(name, expand(value)))


def _proxy_hide_header(directive: Directive, expand: Expand, settings: SnippetSettings) -> None:
    settings.response.insert(0, _set(directive.expect(1)[0], ()))


def _expires(directive: Directive, expand: Expand, settings: SnippetSettings) -> None:
    (time,) = directive.expect(1)
    if time == "off":
        return
    span = time.lstrip("+-")
    if time in ("epoch", "max"):
        control = "no-cache" if time == "epoch" else "max-age=315360000"
    elif not span or _SPAN.sub("", span):
        raise ValueError("is not off, epoch, max or a duration")
    else:
        seconds = sum(int(count) * _SECONDS[unit] for count, unit in _SPAN.findall(span))
        control = "no-cache" if time.startswith("-") else f"max-age={seconds}"
    # Cache-Control outranks Expires in every client, so the backend's date is dropped and none is made.
    settings.response[:0] = (
        _set("cache-control", (control,), _WITHOUT_ALWAYS),
        _set("expires", (), _WITHOUT_ALWAYS),
    )


def _address_rule(directive: Directive, expand: Expand, settings: SnippetSettings) -> None:
    (text,) = directive.expect(1)
    settings.address_rules.append(
        (directive.name == "allow", text if text == "all" else kinds.address_range(text))
    )


def _default_type(directive: Directive, expand: Expand, settings: SnippetSettings) -> None:
    settings.content_type = kinds.line(directive.expect(1)[0])


def _access_log(directive: Directive, expand: Expand, settings: SnippetSettings) -> None:
    if directive.arguments != ("off",):
        raise ValueError("is not `off`")
    settings.logs = False


READERS: dict[str, Callable[[Directive, Expand, SnippetSettings], None] | None] = {
    "add_header": _add_header,
    "more_set_headers": _more_headers,
    "more_clear_headers": _more_headers,
    "more_set_input_headers": _more_headers,
    "more_clear_input_headers": _more_headers,
    "proxy_set_header": _proxy_set_header,
    "proxy_hide_header": _proxy_hide_header,
    "expires": _expires,
    "allow": _address_rule,
    "deny": _address_rule,
    "default_type": _default_type,
    "access_log": _access_log,
    **dict.fromkeys(_NEEDLESS),
}
