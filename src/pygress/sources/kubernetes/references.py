"""Which Secrets and ConfigMaps are wanted, and which objects must wait for them. No I/O.

An object passes on to the store once all that it mentions, directly or through a ConfigMap, has been
looked up. Until then its previous version stays in service, with all that this one mentions.
Later changes on its hosts wait with it, or moving a guarded path would leave it open in between.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from pygress.diagnostics import Ref
from pygress.objects import Object
from pygress.objects.mentions import mentioned
from pygress.sources.kubernetes.ordering import Batches

_ON_REQUEST = ("Secret", "ConfigMap")
_COMMAND_LINE = Ref("", "", "")


class References:
    def __init__(
        self,
        publish: Callable[[Ref, Object | None], None],
        look_up: Callable[[Ref], None],
        forget: Callable[[Ref], None],
    ) -> None:
        """`look_up` must answer later, not from within the call, through `offer`."""
        self._publish = publish
        self._look_up = look_up
        self._forget = forget
        self._holders: dict[Ref, set[Ref]] = {}
        self._unanswered: set[Ref] = set()
        self._in_service: dict[Ref, tuple[Ref, ...]] = {}  # what each published object mentions
        self._waiting: dict[Ref, tuple[Object | None, tuple[Ref, ...]]] = {}
        self._batches = Batches()
        self._served: Callable[[Ref], Object | None] | None = None
        self._deferred: list[Ref] | None = None

    def keep_order(self, served: Callable[[Ref], Object | None]) -> None:
        """From now on, as proxies see each change. `served` gives the version of an object in service."""
        self._served = served

    @contextmanager
    def together(self) -> Iterator[None]:
        """For changes whose order is unknown: none passes on before all have been offered."""
        deferred = self._deferred = []
        try:
            yield
        finally:
            self._deferred = None
            for ref in deferred:
                self.answered(ref)

    @property
    def wanted(self) -> Iterable[Ref]:
        return self._holders.keys()

    def is_wanted(self, ref: Ref) -> bool:
        return ref in self._holders

    def pin(self, refs: Iterable[Ref]) -> None:
        self._rehold(_COMMAND_LINE, set(), {ref for ref in refs if ref.kind in _ON_REQUEST})

    def offer(self, ref: Ref, obj: Object | None) -> None:
        """The newest state of an object, or the answer to a look-up. None is absence."""
        if ref.kind in _ON_REQUEST and ref not in self._holders:
            return
        mentions = tuple(mentioned(obj)) if obj else ()
        if obj and not (mentions or self._served or self._deferred is not None or self._is_involved(ref)):
            self._publish(ref, obj)  # most of a first list
            return
        before = self._held_by(ref)
        self._waiting.pop(ref, None)
        versions = [self._served(ref), obj] if self._served else []
        if mentions or self._deferred is not None or self._batches.must_wait(ref, versions):
            self._waiting[ref] = obj, mentions
            self._batches.join(ref, versions)
        else:
            self._serve(ref, obj, ())
        self._rehold(ref, before, self._held_by(ref))
        if self._deferred is None:
            self.answered(ref)
        else:
            self._deferred.append(ref)

    def answered(self, ref: Ref) -> None:
        """Let go what waited for `ref`, whether or not the answer was of any use."""
        self._unanswered.discard(ref)
        if self._waiting:
            for candidate in self._with_waiting_holders(ref):
                if candidate in self._waiting:
                    self._release_if_complete(candidate)

    def _is_involved(self, ref: Ref) -> bool:
        return ref.kind in _ON_REQUEST or ref in self._waiting or ref in self._in_service

    def _release_if_complete(self, ref: Ref) -> None:
        group = list(self._batches.of(ref) or [ref])
        members = set(group)
        for member in group:
            for target in self._waiting[member][1]:
                if target in self._unanswered:
                    return
                if target in self._waiting and target not in members:
                    group.append(target)
                    members.add(target)
        before = {member: self._held_by(member) for member in group}
        for member in reversed(group):
            self._batches.leave(member)
            self._serve(member, *self._waiting.pop(member))
        for member in reversed(group):
            self._rehold(member, before[member], self._held_by(member))

    def _serve(self, ref: Ref, obj: Object | None, mentions: tuple[Ref, ...]) -> None:
        if mentions:
            self._in_service[ref] = mentions
        elif obj or _COMMAND_LINE not in self._holders.get(ref, ()):  # the store may retain such a one
            self._in_service.pop(ref, None)
        self._publish(ref, obj)

    def _with_waiting_holders(self, ref: Ref) -> list[Ref]:
        reached, seen = [ref], {ref}
        for member in reached:
            for holder in self._holders.get(member, ()):
                if holder in self._waiting and holder not in seen:
                    seen.add(holder)
                    reached.append(holder)
        return reached

    def _held_by(self, ref: Ref) -> set[Ref]:
        waiting = self._waiting.get(ref)
        return {*self._in_service.get(ref, ()), *(waiting[1] if waiting else ())}

    def _rehold(self, holder: Ref, before: set[Ref], after: set[Ref]) -> None:
        for target in after - before:
            if target not in self._holders:
                self._holders[target] = set()
                self._unanswered.add(target)
                self._look_up(target)
            self._holders[target].add(holder)
        self._let_go(holder, before - after)

    def _let_go(self, holder: Ref, targets: set[Ref]) -> None:
        edges = [(holder, target) for target in targets]
        while edges:
            holder, target = edges.pop()
            if target not in self._holders:
                continue
            self._holders[target].discard(holder)
            if not self._is_needed(target):
                edges += [(target, further) for further in self._held_by(target)]
                self._drop(target)

    def _is_needed(self, ref: Ref) -> bool:
        """ConfigMaps may mention each other, so having a holder is not enough."""
        chain, seen = [ref], {ref}
        for member in chain:
            for holder in self._holders.get(member, ()):
                if holder.kind not in _ON_REQUEST:
                    return True
                if holder not in seen:
                    seen.add(holder)
                    chain.append(holder)
        return False

    def _drop(self, ref: Ref) -> None:
        del self._holders[ref]
        self._unanswered.discard(ref)
        self._in_service.pop(ref, None)
        self._waiting.pop(ref, None)
        self._publish(ref, None)
        self._forget(ref)
