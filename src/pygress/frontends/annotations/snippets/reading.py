"""The snippets of one Ingress, together with the controller's."""

from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct

from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.frontends.annotations.configmap.defaults import Defaults
from pygress.frontends.annotations.families import snippets as family
from pygress.frontends.annotations.snippets.compiled import Snippet, auth_call_headers, compile_snippet
from pygress.frontends.annotations.snippets.syntax import Untranslatable
from pygress.frontends.annotations.values import Values, Written
from pygress.model.text import Text

T = TypeVar("T")


class Snippets(Struct, frozen=True):
    path: Snippet | None = None
    host: Snippet | None = None
    every_host: Snippet | None = None
    auth_headers: tuple[tuple[str, Text], ...] = ()


def read_snippets(values: Values, defaults: Defaults) -> Snippets:
    def read(written: Written | None, translate: Callable[[str], T]) -> T | None:
        return _translated(written, translate, values, defaults) if written else None

    def for_path(text: str) -> Snippet:
        return compile_snippet(text, for_host=False)

    def for_host(text: str) -> Snippet:
        return compile_snippet(text, for_host=True)

    own = family.build(values)
    shared = read(defaults.location_snippet, for_path)
    after = f"\n{defaults.location_snippet.text}" if shared and defaults.location_snippet else ""
    path = read(own.path, lambda text: for_path(text + after)) or shared
    hosts = read(own.host, for_host), read(defaults.server_snippet, for_host)
    return Snippets(path, *hosts, read(own.auth, auth_call_headers) or ())


def _translated(
    written: Written, translate: Callable[[str], T], values: Values, defaults: Defaults
) -> T | None:
    options = values.lookup.options
    if defaults.allows_snippets or written.ref == options.config_map:
        try:
            return translate(written.text)
        except Untranslatable as error:
            problem = f"{written.name}, {error}"
    else:
        problem = f"{written.name} is refused, as allow-snippet-annotations is false"
    waived = written.ref.qualified_name in options.snippet_waivers
    message = f"{problem}; the operator has waived the snippet" if waived else problem
    effect = Effect.NOT_ENFORCED if waived else written.on_error
    values.diagnostics.append(
        Diagnostic(Code.UNSUPPORTED_SNIPPET, written.ref, written.field, message, effect)
    )
    return None
