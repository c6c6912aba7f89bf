"""The directives that configure a block, as against those that run in order."""

import ipaddress
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from msgspec import structs

from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.snippets import rewrites
from pygress.frontends.annotations.snippets.equivalents import seconds_in
from pygress.frontends.annotations.snippets.syntax import Directive
from pygress.model.guards import IpAccess
from pygress.model.headers import HeaderEdit, HeaderEdits, Operation
from pygress.model.policies import Replacement
from pygress.model.text import Text

Expand = Callable[[str], Text]

_WITHOUT_ALWAYS = (200, 201, 204, 206, 301, 302, 303, 304, 307, 308)
_HOP_BY_HOP = ("connection", "upgrade", "content-length", "transfer-encoding")  # Envoy sees to these itself
_NEEDLESS = {"proxy_buffering", "proxy_buffers", "proxy_busy_buffers_size", "client_body_buffer_size"}
_NEEDLESS |= {"proxy_cache_bypass", "server_tokens", "log_not_found"}


@dataclass
class SnippetSettings:
    request: list[HeaderEdit] = field(default_factory=list)
    early_request: list[HeaderEdit] = field(default_factory=list)  # the auth service sees these too
    response: list[HeaderEdit] = field(default_factory=list)
    grpc: HeaderEdits = field(default_factory=HeaderEdits)  # for a gRPC backend only
    cleared_prefixes: list[str] = field(default_factory=list)  # of response headers
    replacements: list[Replacement] = field(default_factory=list)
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


def _hidden(name: str, statuses: tuple[int, ...] = ()) -> HeaderEdit:
    """A backend behind another Envoy sends that one's headers, which are no business of ours."""
    if name.lower().startswith("x-envoy-") and not statuses:
        return HeaderEdit(Operation.REMOVE, kinds.header_name(name))
    return _set(name, (), statuses)


def _unfolded(value: str) -> str:
    """Long values, such as a content security policy, are often written on several lines."""
    return kinds.line(" ".join(line.strip() for line in re.split(r"[\r\n]+", value)).strip())


def _add_header(directive: Directive, expand: Expand, settings: SnippetSettings) -> None:
    name, value, *flags = directive.expect(2, 3)
    if flags not in ([], ["always"]):
        raise ValueError("is not `always`")
    if name.lower() not in _HOP_BY_HOP and (text := expand(_unfolded(value))):
        # Appended to the gateway's own, a Content-Type would make two.
        operation = Operation.SET if name.lower() == "content-type" else Operation.APPEND
        settings.response.append(
            HeaderEdit(operation, kinds.editable_header(name), text, () if flags else _WITHOUT_ALWAYS)
        )


def _more_headers(directive: Directive, expand: Expand, settings: SnippetSettings) -> None:
    arguments, is_input = list(directive.expect(1, 100)), "input" in directive.name
    statuses: tuple[int, ...] = ()
    appends = not is_input and "-a" in arguments[:-1]
    arguments = [argument for argument in arguments if not (appends and argument == "-a")]
    while len(arguments) > 2 and arguments[0] == "-s" and not is_input:
        statuses += tuple(map(kinds.integer(100, 599).parse, arguments[1].split()))
        del arguments[:2]
    for argument in arguments:
        name, _, value = (part.strip() for part in argument.partition(":"))
        value = "" if "clear" in directive.name else value if is_input else _unfolded(value)
        if name.endswith("*") and not (value or is_input or statuses):
            _clear_prefix(kinds.header_name(name).removesuffix("*"), settings)
        elif name.startswith("-") or "*" in name:
            raise ValueError("is an option other than -a or -s, or a wildcard that cannot work here")
        elif name.lower() not in _HOP_BY_HOP:
            edit = _set(name, expand(value), statuses) if value or is_input else _hidden(name, statuses)
            edit = structs.replace(edit, operation=Operation.APPEND) if appends and edit.value else edit
            (settings.early_request if is_input else settings.response).append(edit)


def _clear_prefix(prefix: str, settings: SnippetSettings) -> None:
    settings.cleared_prefixes.append(prefix)
    settings.response[:] = (
        edit
        for edit in settings.response
        if not (edit.operation is Operation.SET and edit.name.startswith(prefix))
    )


def _proxy_set_header(directive: Directive, expand: Expand, settings: SnippetSettings) -> None:
    name, value = directive.expect(2)
    if name.lower() == "host":
        settings.host = expand(kinds.matching("host name", r"[\w.:${}\[\]-]+").parse(value))
    elif name.lower() not in _HOP_BY_HOP:
        settings.request.append(_set(name, expand(value)))


def _proxy_hide_header(directive: Directive, expand: Expand, settings: SnippetSettings) -> None:
    if (name := directive.expect(1)[0]).lower() not in _HOP_BY_HOP:
        settings.response.insert(0, _hidden(name))


def _grpc_header(directive: Directive, expand: Expand, settings: SnippetSettings) -> None:
    own = SnippetSettings()
    (_proxy_set_header if directive.name == "grpc_set_header" else _proxy_hide_header)(directive, expand, own)
    settings.grpc += HeaderEdits(tuple(own.request), tuple(own.response))


def _replacement(directive: Directive, expand: Expand, settings: SnippetSettings) -> None:
    if replacement := rewrites.replacement(directive, expand):
        settings.replacements.append(replacement)


def _expires(directive: Directive, expand: Expand, settings: SnippetSettings) -> None:
    (time,) = directive.expect(1)
    if time == "off":
        return
    span = time.lstrip("+-")
    if time in ("epoch", "max"):
        control = "no-cache" if time == "epoch" else "max-age=315360000"
    else:
        seconds = seconds_in(span)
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
    "grpc_set_header": _grpc_header,
    "grpc_hide_header": _grpc_header,
    **dict.fromkeys(rewrites.PARTS, _replacement),
    "expires": _expires,
    "allow": _address_rule,
    "deny": _address_rule,
    "default_type": _default_type,
    "access_log": _access_log,
    **dict.fromkeys(_NEEDLESS),
}
