"""Which waiting changes must reach the store together, so that none overtakes another on its hosts."""

import re
from collections.abc import Hashable, Iterable, Iterator

from pygress.diagnostics import Ref
from pygress.objects import Object
from pygress.objects.gateway_api.routes import RouteResource
from pygress.objects.higress import WasmPlugin
from pygress.objects.ingress import Ingress
from pygress.objects.tenants import tenant_of

_ANY = "*"


class Batches:
    """Changes meet on equal host names. Within a tenant they also meet where one name covers another."""

    def __init__(self) -> None:
        self._batches: dict[Ref, set[Ref]] = {}
        self._marks: dict[Ref, set[Hashable]] = {}
        self._marked: dict[Hashable, set[Ref]] = {}

    def of(self, ref: Ref) -> Iterable[Ref]:
        return self._batches.get(ref, ())

    def must_wait(self, ref: Ref, versions: Iterable[Object | None]) -> bool:
        return bool(self._batches) and (ref in self._batches or bool(self._rivals(ref, versions)))

    def join(self, ref: Ref, versions: list[Object | None]) -> None:
        """`versions` are the object in service and the one that is to replace it."""
        if not (names := _names(versions)) and ref not in self._batches:
            return
        batch = self._batches.setdefault(ref, {ref})
        for rival in self._rivals(ref, versions):
            if (other := self._batches[rival]) is not batch:
                smaller, batch = sorted((batch, other), key=len)
                batch |= smaller
                self._batches.update(dict.fromkeys(smaller, batch))
        tenant = tenant_of(ref)
        for name in names:
            for mark in (name, (tenant, name), *((tenant, "below", wider) for wider in _covering(name))):
                self._marks.setdefault(ref, set()).add(mark)
                self._marked.setdefault(mark, set()).add(ref)

    def leave(self, ref: Ref) -> None:
        self._batches.pop(ref, None)
        for mark in self._marks.pop(ref, ()):
            self._marked[mark].discard(ref)
            if not self._marked[mark]:
                del self._marked[mark]

    def _rivals(self, ref: Ref, versions: Iterable[Object | None]) -> set[Ref]:
        tenant = tenant_of(ref)
        return {
            rival
            for name in _names(versions)
            for mark in (name, (tenant, "below", name), *((tenant, wider) for wider in _covering(name)))
            for rival in self._marked.get(mark, ())
        }


def _covering(name: str) -> Iterator[str]:
    if name != _ANY:
        yield _ANY
        labels = name.split(".")
        yield from (".".join((_ANY, *labels[start:])) for start in range(1, len(labels)))


def _names(versions: Iterable[Object | None]) -> set[str]:
    return {name.lower()[:253] or _ANY for obj in versions for name in _names_in(obj)}


def _names_in(obj: Object | None) -> Iterator[str]:
    if isinstance(obj, Ingress):
        yield from (rule.host for rule in obj.rules)
        yield from [_ANY] if obj.default_backend else []
        for key, value in obj.annotations.items():
            yield from re.findall(r"[^\s,]+", value) if key.endswith("/server-alias") else ()
    elif isinstance(obj, RouteResource):
        yield from obj.hostnames or [_ANY]
    elif isinstance(obj, WasmPlugin):
        yield obj.ref.kind
