"""What a family reads from: parsed values, the objects that they name, and a place to report."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar, overload

from pygress.diagnostics import Code, Diagnostic, Effect, Field, Ref, quoted
from pygress.frontends.annotations.declaration import Option
from pygress.frontends.annotations.kinds import PartlyBad
from pygress.frontends.resolve.dialects import Dialect
from pygress.frontends.resolve.lookup import Lookup
from pygress.objects.clusters import cluster_of, in_cluster
from pygress.objects.core import ConfigMap, Secret

T = TypeVar("T")
D = TypeVar("D")
Named = TypeVar("Named", Secret, ConfigMap)
ObjectName = Option[tuple[str | None, str]]

_MOST_PROBLEMS = 10  # for one annotation


class Written(NamedTuple):
    """One annotation or setting, where it was written, and the effect if it cannot be honoured."""

    name: str
    text: str
    ref: Ref
    field: Field
    on_error: Effect

    def finding(self, code: Code, message: str, effect: Effect | None = None) -> Diagnostic:
        return Diagnostic(code, self.ref, self.field, message, effect or self.on_error)


class Values:
    def __init__(
        self, written: Mapping[Option[Any], list[Written]], dialect: Dialect, lookup: Lookup
    ) -> None:
        self.dialect = dialect
        self.lookup = lookup
        self.diagnostics: list[Diagnostic] = []
        self._written = written
        self._parsed: dict[Option[Any], list[tuple[Written, Any]]] = {}
        for option, entries in written.items():
            for entry in entries:
                self._parse(option, entry)

    @overload
    def get(self, option: Option[T]) -> T | None: ...
    @overload
    def get(self, option: Option[T], default: D) -> T | D: ...
    def get(self, option: Option[T], default: object = None) -> object:
        parsed = self._parsed.get(option)
        return parsed[0][1] if parsed else default

    def completions(self, stem: Option[T]) -> dict[str, T]:
        """The values of a stem's annotations, by what follows the stem."""
        return {
            entry.name.removeprefix(stem.name): value for entry, value in reversed(self._parsed.get(stem, []))
        }

    def has(self, option: Option[Any]) -> bool:
        """Whether it was written, even if badly."""
        return option in self._written

    def where(self, option: Option[Any]) -> Written:
        return self._written[option][0]

    def report(self, option: Option[Any], code: Code, problem: str, effect: Effect | None = None) -> None:
        entry = self.where(option)
        self.diagnostics.append(entry.finding(code, f"{entry.name} {problem}", effect))

    def report_inactive(
        self, options: tuple[Option[Any], ...], needs: str, effect: Effect = Effect.IGNORED
    ) -> None:
        for option in options:
            if option in self._written:
                self.report(option, Code.INACTIVE_ANNOTATION, f"needs {needs}", effect)

    def secret(self, option: ObjectName, read: Callable[[Secret], T]) -> T | None:
        """What `read` makes of the named Secret. It raises ValueError with words that follow the name."""
        return self._read(option, Secret, read, Code.MISSING_SECRET, Code.BAD_SECRET)

    def config_map(self, option: ObjectName, read: Callable[[ConfigMap], T]) -> T | None:
        return self._read(option, ConfigMap, read, Code.MISSING_CONFIGMAP, Code.BAD_VALUE)

    def _parse(self, option: Option[Any], entry: Written) -> None:
        try:
            value = option.kind.parse(entry.text)
        except PartlyBad as error:
            value = error.usable
            for problem in error.problems[:_MOST_PROBLEMS]:
                self.diagnostics.append(entry.finding(Code.BAD_VALUE, f"{entry.name} {problem}"))
        except ValueError as error:
            subject = entry.name if option.private else f"{entry.name}: {quoted(entry.text)}"
            self.diagnostics.append(entry.finding(Code.BAD_VALUE, f"{subject} {error}"))
            return
        self._parsed.setdefault(option, []).append((entry, value))

    def _read(
        self, option: ObjectName, kind: type[Named], read: Callable[[Named], T], missing: Code, bad: Code
    ) -> T | None:
        if (name := self.get(option)) is None:
            return None
        entry = self.where(option)
        namespace = in_cluster(name[0], cluster_of(entry.ref.namespace)) if name[0] else entry.ref.namespace
        ref = Ref(kind.__name__, namespace, name[1])
        if not may_read(entry.ref, ref, self.lookup):
            problem = f"names {ref}, in a namespace that is not shared (--shared-namespace)"
            self.report(option, Code.FOREIGN_REFERENCE, problem)
        elif (named := self.lookup.find(kind, ref.namespace, ref.name)) is None:
            message = f"{entry.name} names {ref}, which does not exist"
            self.diagnostics.append(
                Diagnostic(missing, entry.ref, entry.field, message, entry.on_error, about=ref)
            )
        else:
            try:
                return read(named)
            except ValueError as error:
                self.report(option, bad, f"names {ref}, which {error}")
        return None


def may_read(reader: Ref, target: Ref, lookup: Lookup) -> bool:
    options = lookup.options
    return (
        target.namespace == reader.namespace
        or reader == options.config_map
        or not options.shared_namespaces.isdisjoint(("*", target.namespace))
    )
