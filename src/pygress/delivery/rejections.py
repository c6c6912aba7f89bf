"""The refusals that no quarantine has put right, as diagnostics about the objects behind them."""

from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache

from pygress import xds
from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.model.regex import MAX_PROGRAM_SIZE
from pygress.outputs.envoy import trials
from pygress.outputs.envoy.bootstrap import REGEX_SIZE_SETTING
from pygress.sources.store import Store

MAX_SUSPECTS = 10
_MAX_CHARACTERS = 600
_VALIDATION = "Proto constraint validation failed"

_Complaint = tuple[Hashable, str, tuple[str, ...], str]


class Rejections:
    def __init__(self, store: Store, origins: Callable[[Hashable, str, str], set[Ref]]) -> None:
        """`origins(group, type_url, name)` gives the objects whose change last touched a resource."""
        self._store = store
        self._origins = origins
        self._clients: set[xds.Client] = set()
        self._explained: dict[_Complaint, list[Diagnostic]] = {}

    def note(self, client: xds.Client) -> None:
        self._clients.add(client)

    def concern(self, client: xds.Client) -> bool:
        return client in self._clients

    def forget(self, client: xds.Client) -> None:
        self._clients.discard(client)

    def review(self) -> None:
        """While a refusal stands it keeps its first suspects, whoever touches the resource after them."""
        if not (self._clients or self._explained):
            return
        self._clients = {client for client in self._clients if client.rejections()}
        complaints = {
            (client.group, rejection.type_url, rejection.names, explanation(rejection.message))
            for client in self._clients
            for rejection in client.rejections()
            if not trials.is_only_trials(rejection.names)
        }
        if complaints != self._explained.keys():
            self._explained = {
                key: self._explained.get(key) or list(self._explain(*key)) for key in complaints
            }
            self._store.report(Rejections, (found for group in self._explained.values() for found in group))

    def _explain(
        self, group: Hashable, type_url: str, names: tuple[str, ...], cause: str
    ) -> Iterator[Diagnostic]:
        subject = (
            f"{type_name(type_url)} {names[0]!r}" if len(names) == 1 else f"{type_name(type_url)} updates"
        )
        message = f"a proxy rejected {subject}: {cause}"
        suspects = set[Ref]().union(*(self._origins(group, type_url, name) for name in names))
        for ref in sorted(suspects) if 0 < len(suspects) <= MAX_SUSPECTS else [None]:
            yield Diagnostic(Code.PROXY_REJECTED, ref, (), message, Effect.OLD_CONFIG_KEPT)


def type_name(type_url: str) -> str:
    """Clients choose type URLs, so the result is bounded and printable."""
    return "".join(filter(str.isalnum, type_url.rpartition(".")[2]))[:64]


def explanation(message: str) -> str:
    cause = summary(message)
    if "RE2 program size" in cause:
        cause += f" (set the runtime key {REGEX_SIZE_SETTING} to {MAX_PROGRAM_SIZE} in its bootstrap)"
    return cause


@lru_cache(maxsize=64)
def summary(message: str) -> str:
    """One bounded line. Around a validation error Envoy quotes the whole resource, secrets and all."""
    _, marker, rest = message.partition(_VALIDATION)
    if marker:
        message = marker + rest.partition("\n")[0].partition("): ")[0]
    text = "".join(c if c.isprintable() else " " for c in message.strip())
    if len(text) > _MAX_CHARACTERS:  # a long regex comes first, and the cause after it
        return f"{text[: _MAX_CHARACTERS // 3]} ... {text[-2 * _MAX_CHARACTERS // 3 :]}"
    return text
