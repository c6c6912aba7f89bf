"""Takes out of a snippet what needs no route: tuning, and directives with an annotation's meaning."""

import re
from dataclasses import dataclass, field

from msgspec import Struct, structs

from pygress.diagnostics import Effect
from pygress.frontends.annotations.snippets.directives import group_of
from pygress.frontends.annotations.snippets.equivalents import EQUIVALENTS
from pygress.frontends.annotations.snippets.script import DIRECTIVES, defined_names
from pygress.frontends.annotations.snippets.settings import read_settings
from pygress.frontends.annotations.snippets.syntax import Directive, Untranslatable, parse
from pygress.frontends.resolve.variables import parse_text
from pygress.model.text import Text

# They only decorate a response or a log, so one that is beyond us can be left out.
_DECORATING = {"add_header", "more_set_headers", "expires", "access_log", "default_type", "proxy_redirect"}
_DECORATING |= {"proxy_cookie_domain", "proxy_cookie_path", "proxy_cookie_flags"}
_SETS_REQUEST_HEADER = ("proxy_set_header", "grpc_set_header")
# Facts about the proxy, on which no backend bases who may enter.
_INFORMATIONAL = re.compile(
    r"\$\{?(?:msec|time_iso8601|time_local|request_time|request_length|request|hostname|pid|nginx_version"
    r"|connection|connection_requests|remote_port|server_addr|https|ssl_protocol|ssl_cipher|ssl_session_id"
    r"|ssl_early_data|ssl_server_name|proxy_host|proxy_port|proxy_upstream_name|opentelemetry_\w+)\b"
)
_SWITCHED_OFF = {"auth_basic", "auth_digest", "auth_request", "modsecurity", "ssl_verify_client"}
_SWITCHED_OFF |= {"proxy_ssl_verify", "grpc_ssl_verify"}
_NEEDLESS_WHEN = {"proxy_cache": "off", "proxy_redirect": "off", "access_log": "on"}
_NEEDLESS_WHEN |= {"proxy_pass_request_headers": "on", "proxy_pass_request_body": "on"}


class Remark(Struct, frozen=True):
    line: int
    text: str
    effect: Effect = Effect.IGNORED


class Equivalent(Struct, frozen=True):
    directive: Directive
    annotation: str
    text: str


@dataclass
class Sifted:
    kept: tuple[Directive, ...] = ()
    equivalents: list[Equivalent] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)


def sift(text: str) -> Sifted:
    """Raises `Untranslatable`."""
    directives = parse(text, _objection, _is_opaque)
    sifted = Sifted()
    sifted.kept = _kept(directives, dict.fromkeys(defined_names(directives), ()), sifted, nested=False)
    return sifted


def _objection(name: str, arguments: tuple[str, ...]) -> str | None:
    if name in DIRECTIVES or name in EQUIVALENTS or _is_needless(name, arguments):
        return None
    if (group := group_of(name)) is None:
        return "is not known"
    is_harmless = group.is_tuning or (name in _SWITCHED_OFF and arguments == ("off",))
    return None if is_harmless else f"is not supported, and {group.reason}"


def _is_needless(name: str, arguments: tuple[str, ...]) -> bool:
    return arguments == (_NEEDLESS_WHEN.get(name),)


def _is_opaque(name: str, arguments: tuple[str, ...]) -> bool:
    """Only error_page and try_files lead to a named location, and neither is translated."""
    is_named = name == "location" and "".join(arguments).startswith("@")
    return is_named or name in ("types", "log_by_lua_block")


def _kept(
    directives: tuple[Directive, ...], names: dict[str, Text], sifted: Sifted, nested: bool
) -> tuple[Directive, ...]:
    kept = []
    for directive in directives:
        if _is_needless(directive.name, directive.arguments):
            continue
        if directive.name in EQUIVALENTS and not nested:
            _add_equivalents(directive, sifted)
        elif reason := _why_ignored(directive, names):
            sifted.remarks.append(Remark(directive.line, f"{directive.name} {reason}"))
        elif directive.name in _SETS_REQUEST_HEADER and _INFORMATIONAL.search(directive.expect(2)[1]):
            remark = f"{directive.name} uses a variable that pygress does not have, so the header is not sent"
            sifted.remarks.append(Remark(directive.line, remark, Effect.SERVED))
            kept.append(structs.replace(directive, arguments=(directive.arguments[0], "")))
        else:
            kept.append(structs.replace(directive, block=_kept(directive.block, names, sifted, nested=True)))
    return tuple(kept)


def _add_equivalents(directive: Directive, sifted: Sifted) -> None:
    try:
        annotations = EQUIVALENTS[directive.name](" ".join(directive.arguments))
    except ValueError as error:
        sifted.remarks.append(Remark(directive.line, f"{directive.name} has an argument that {error}"))
    else:
        sifted.equivalents += (Equivalent(directive, *item) for item in annotations.items())


def _why_ignored(directive: Directive, names: dict[str, Text]) -> str:
    name = directive.name
    if name in EQUIVALENTS:
        return "is translated only outside if and location"
    if name in _SWITCHED_OFF:
        return "off does not lift a guard that an annotation sets"
    if name not in DIRECTIVES and (group := group_of(name)):
        return f"is not translated: {group.reason}"
    if _is_opaque(name, directive.arguments):
        return "has a name, so only error_page could lead there"
    if name in _DECORATING:
        try:
            read_settings((directive,), lambda text: parse_text(text, names))
        except Untranslatable as error:
            return error.problem.removeprefix(f"{name} ")
    return ""
