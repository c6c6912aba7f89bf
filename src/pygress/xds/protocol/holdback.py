"""Keeps a client on the working version of a resource whose new version needs something that it rejected.

1. A resource has *failed* if the client rejected it and has no earlier version of it. That ends when the
   client accepts it, or no longer subscribes to it and it has changed.
2. When a change adds references, the version before it is kept as a *fallback* until the client has
   answered everything that followed.
3. A fallback takes the new version's place while that reaches a failed resource which the fallback does not.

A route waits for its clusters, so it is never sent. Envoy asks for a listener's secrets and route tables only
once it has the listener, so there the fallback is sent again.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from pygress.xds.protocol.subscriptions import Subscriptions
from pygress.xds.protocol.values import Rejection
from pygress.xds.protocol.view import Views
from pygress.xds.resource import Key, Resource
from pygress.xds.type_urls import CLUSTER, push_rank

_MAX_FALLBACKS = 4


class _Failure(NamedTuple):
    version: str
    rejection: Rejection


class _Fallbacks(NamedTuple):
    versions: tuple[Resource, ...]  # newest first
    serial: int  # they are needed until the client has answered this publication


class HoldBack:
    def __init__(self, views: Views, subscriptions: Subscriptions, enabled: bool) -> None:
        self._views = views
        self._subscriptions = subscriptions
        self._enabled = enabled
        self._failed: dict[Key, _Failure] = {}
        self._fallbacks: dict[Key, _Fallbacks] = {}
        self._in_force: dict[Key, Resource] = {}
        self._is_stale = False

    def keys(self) -> list[Key]:
        return list(self._in_force)

    def pins(self) -> set[Key]:
        """What must stay although the store has dropped it."""
        return {key for resource in self._in_force.values() for key in resource.references}

    def unsubscribed_causes(self) -> list[Rejection]:
        """Rejections that hold something back, although the client has since dropped what it rejected."""
        causes = set[Key]().union(*(self._failures(self._views.released(key)) for key in self._in_force))
        return [
            replace(self._failed[key].rejection, names=(key[1],))
            for key in sorted(causes)
            if not self._is_rejected(key)
        ]

    def note_change(self, key: Key, old: Resource | None, new: Resource | None) -> None:
        if not self._enabled:
            return
        self._is_stale |= bool(self._failed)
        if new is None:
            self._fallbacks.pop(key, None)
            if self._in_force.pop(key, None):
                self._substitute(key, None)
            return
        versions = self._fallbacks[key].versions if key in self._fallbacks else ()
        if old and key not in self._in_force and not set(old.references).issuperset(new.references):
            versions = (old, *versions)[:_MAX_FALLBACKS]
        if versions:
            self._fallbacks[key] = _Fallbacks(versions, self._views.serial)

    def note_rejection(self, rejection: Rejection, held: Mapping[str, Resource | None]) -> None:
        for name in rejection.names if self._enabled else ():
            key = rejection.type_url, name
            if (held[name] is None or key in self._failed) and (resource := self._views.get(key)):
                self._failed[key] = _Failure(resource.version, rejection)
                self._is_stale = True

    def note_applied(self, serial: int) -> None:
        fallbacks = self._fallbacks.items()
        self._fallbacks = {key: f for key, f in fallbacks if f.serial > serial or key in self._in_force}

    def reconsider(self) -> None:
        self._is_stale |= bool(self._failed)

    def review(self) -> bool:
        """Apply the rules, if anything has happened. True if `pins` may have shrunk."""
        if not self._is_stale:
            return False
        self._is_stale, had_pins = False, bool(self._in_force)
        self._failed = {key: failure for key, failure in self._failed.items() if self._lasts(key, failure)}
        # What is referred to is settled before what refers to it.
        for key in sorted(self._fallbacks, key=lambda key: (key[0] != CLUSTER, -push_rank(key[0]))):
            fallback = self._choose(key)
            if fallback is self._in_force.get(key):
                continue
            if fallback:
                self._in_force[key] = fallback
            else:
                del self._in_force[key]
                self._fallbacks[key] = self._fallbacks[key]._replace(serial=self._views.serial + 1)
            self._substitute(key, fallback)
        return had_pins

    def _lasts(self, key: Key, failure: _Failure) -> bool:
        resource = self._views.get(key)
        if resource is None:
            return False
        if self._subscriptions.holders(key):
            return self._is_rejected(key)
        return resource.version == failure.version

    def _is_rejected(self, key: Key) -> bool:
        return any(key[1] in watch.ledger.rejected for watch in self._subscriptions.holders(key))

    def _choose(self, key: Key) -> Resource | None:
        chosen, failures = None, self._failures(self._views.released(key))
        for fallback in self._fallbacks[key].versions if failures else ():
            own = self._failures(fallback)
            if failures - own and all(map(self._views.provides, fallback.required)):
                chosen, failures = fallback, own
        return chosen

    def _failures(self, resource: Resource | None) -> set[Key]:
        """The failed resources that this one refers to, directly or through others."""
        reached: set[Key] = set()
        queue = list(resource.references) if resource and self._failed else []
        while queue:
            if (key := queue.pop()) not in reached:
                reached.add(key)
                queue += referred.references if (referred := self._views.get(key)) else ()
        return self._failed.keys() & reached

    def _substitute(self, key: Key, fallback: Resource | None) -> None:
        before = self._views.get(key)
        self._views.of(key[0]).substitute(key[1], fallback)
        self._subscriptions.note_change(key, before, self._views.get(key))
