"""The snippets of one Ingress, together with the controller's."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from msgspec import Struct

from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.frontends.annotations.catalog import DECLARED
from pygress.frontends.annotations.configmap.defaults import Defaults
from pygress.frontends.annotations.families import snippets as family
from pygress.frontends.annotations.families import upstream
from pygress.frontends.annotations.reader import Entries
from pygress.frontends.annotations.snippets.compiled import (
    AuthSnippet,
    Snippet,
    compile_auth_snippet,
    compile_snippet,
)
from pygress.frontends.annotations.snippets.sifting import Remark
from pygress.frontends.annotations.snippets.syntax import Untranslatable
from pygress.frontends.annotations.values import Values, Written
from pygress.model.text import Text

T = TypeVar("T", Snippet, AuthSnippet)

_MOST_REMARKS = 20  # for one snippet


class Snippets(Struct, frozen=True):
    path: Snippet | None = None
    host: Snippet | None = None
    every_host: Snippet | None = None
    auth_headers: tuple[tuple[str, Text], ...] = ()
    variables: dict[str, Text] = {}  # that the Ingress's annotations may use


def read_snippets(values: Values, defaults: Defaults) -> Snippets:
    def read(written: Written | None, translate: Callable[[str], T]) -> T | None:
        snippet = _translated(written, translate, values, defaults) if written else None
        if written and snippet:
            values.diagnostics += _remarks(written, snippet)
        return snippet

    def for_path(text: str) -> Snippet:
        return compile_snippet(text, for_host=False)

    def for_host(text: str) -> Snippet:
        return compile_snippet(text, for_host=True)

    def for_every_host(text: str) -> Snippet:
        if (snippet := for_host(text)).changes_path():  # it would lead past the locations of a host's own
            raise Untranslatable(1, "a rewrite in the ConfigMap's server snippet can only redirect")
        return snippet

    own = family.build(values)
    shared = read(defaults.location_snippet, for_path)
    after = f"\n{defaults.location_snippet.text}" if shared and defaults.location_snippet else ""
    path = read(own.path, lambda text: for_path(text + after)) or shared
    hosts = read(own.host, for_host), read(defaults.server_snippet, for_every_host)
    auth = read(own.auth, compile_auth_snippet) or AuthSnippet((), (), ())
    variables: dict[str, Text] = dict.fromkeys(auth.variable_names, ())
    return Snippets(path, *hosts, auth.headers, variables | (path.variables() if path else {}))


def implied_annotations(own: Entries, defaults: Defaults) -> Entries:
    """What snippets say that an annotation could. A path's snippet wins over a server's."""
    written = [defaults.server_snippet, defaults.location_snippet]
    written += (
        own[o][0] if o in own and defaults.allows_snippets else None for o in (family.HOST, family.PATH)
    )
    implied: Entries = {}
    for snippet, for_host in zip(written, (True, False, True, False), strict=True):
        if snippet is None:
            continue
        with suppress(Untranslatable):  # `read_snippets` reports it
            for each in compile_snippet(snippet.text, for_host).equivalents:
                owner, option = DECLARED[each.annotation]
                if option in defaults.annotations and snippet is defaults.server_snippet:
                    continue  # the ConfigMap's key for it wins, as in ingress-nginx
                only_sent = option is upstream.NAME and upstream.VERIFY not in own
                effect = Effect.IGNORED if only_sent else owner.effect_of(option)
                name = f"{snippet.name}, line {each.directive.line}: {each.directive.name}"
                implied[option] = [snippet._replace(name=name, text=each.text, on_error=effect)]
    return {option: entries for option, entries in implied.items() if option not in own}


def _remarks(written: Written, snippet: Snippet | AuthSnippet) -> list[Diagnostic]:
    remarks = list(snippet.remarks)
    if isinstance(snippet, Snippet) and written.name == family.HOST.name:
        remarks += (
            Remark(line, f"{name} acts on the paths, where ingress-nginx overrides it", Effect.DIFFERS)
            for name, line in {e.directive.name: e.directive.line for e in snippet.equivalents}.items()
            if name.startswith(("proxy_", "client_"))
        )
    last_line = written.text.count("\n") + 1  # what follows is the ConfigMap's snippet
    return [
        written.finding(
            Code.DIFFERS if remark.effect is Effect.DIFFERS else Code.IGNORED_DIRECTIVE,
            f"{written.name}, line {remark.line}: {remark.text}",
            remark.effect,
        )
        for remark in remarks[:_MOST_REMARKS]
        if remark.line <= last_line
    ]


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
