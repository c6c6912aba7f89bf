"""The outcome of a comparison, for people and for scripts."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pygress.diagnostics import Ref
from pygress.migrate.compare.client import LOCATION
from pygress.migrate.compare.probes import TrialRequest
from pygress.migrate.compare.trial import Difference, ProbeOutcome

_EXAMPLES = 3
_QUERY_VALUE = re.compile(r"=[^&]+")


@dataclass(frozen=True, slots=True)
class Results:
    outcomes: list[ProbeOutcome]
    owners: Mapping[TrialRequest, Ref | None]
    skipped: Mapping[str, int]
    from_log: bool  # Real users' queries can hold tokens, so their values are not shown.

    @property
    def differing(self) -> list[ProbeOutcome]:
        return [outcome for outcome in self.outcomes if outcome.differences]

    def as_text(self) -> str:
        lines = []
        for owner, outcomes in self._by_owner().items():
            lines += [str(owner or "No Ingress"), *self._group(outcomes), ""]
        return "\n".join(map(_printable, [*lines, *self._totals()]))

    def as_json(self) -> str:
        differences = [
            {
                "object": str(owner) if owner else None,
                "method": outcome.probe.method,
                "url": self._url(outcome.probe.url),
                "headers": dict(outcome.probe.headers),
                "differences": [self._shown(difference)._asdict() for difference in outcome.differences],
            }
            for owner, outcomes in self._by_owner().items()
            for outcome in outcomes
        ]
        totals = {"requests": len(self.outcomes), "agreed": self._agreed(), "notes": self._notes()}
        return json.dumps({"differing": differences, **totals}, indent=2)

    def _by_owner(self) -> dict[Ref | None, list[ProbeOutcome]]:
        grouped: dict[Ref | None, list[ProbeOutcome]] = {}
        for outcome in self.differing:
            grouped.setdefault(self.owners[outcome.probe], []).append(outcome)
        return dict(sorted(grouped.items(), key=lambda group: (group[0] is None, str(group[0]))))

    def _group(self, outcomes: list[ProbeOutcome]) -> Iterator[str]:
        alike: dict[tuple[Difference, ...], list[TrialRequest]] = {}
        for outcome in outcomes:
            alike.setdefault(tuple(map(self._shown, outcome.differences)), []).append(outcome.probe)
        for differences, probes in alike.items():
            for probe in probes[:_EXAMPLES]:
                headers = "".join(f" [{name}: {value}]" for name, value in probe.headers)
                yield f"  {probe.method} {self._url(probe.url)}{headers}"
            if len(probes) > _EXAMPLES:
                yield f"  and {len(probes) - _EXAMPLES:,} more"
            for aspect, old, new in differences:
                yield f"    {aspect}: {old or '(none)'} -> {new or '(none)'}"

    def _totals(self) -> Iterator[str]:
        yield from (f"{note[0].upper()}{note[1:]}: {number:,}" for note, number in self._notes().items())
        if agreed := self._agreed():
            yield "Agreed on status " + ", ".join(
                f"{status} ({number:,})" for status, number in agreed.items()
            )
        yield f"{len(self.differing):,} of {len(self.outcomes):,} requests differ."

    def _agreed(self) -> dict[str, int]:
        """Shown because agreeing on nothing but 404 or 503 proves little."""
        alike = (outcome for outcome in self.outcomes if not (outcome.differences or outcome.unanswered))
        return dict(sorted(Counter(outcome.status for outcome in alike).items()))

    def _notes(self) -> dict[str, int]:
        notes = {f"skipped {reason}": number for reason, number in self.skipped.items()}
        notes["answered by neither gateway"] = sum(outcome.unanswered for outcome in self.outcomes)
        notes["agreed only when repeated"] = sum(outcome.varied for outcome in self.outcomes)
        return {note: number for note, number in notes.items() if number}

    def _shown(self, difference: Difference) -> Difference:
        aspect, old, new = difference
        if aspect != LOCATION:
            return difference
        masked = Difference(aspect, old and self._url(old), new and self._url(new))
        return (
            masked._replace(aspect="location, in its query's values") if masked.old == masked.new else masked
        )

    def _url(self, url: str) -> str:
        path, mark, query = url.partition("?")
        return path + mark + _QUERY_VALUE.sub("=*", query) if self.from_log else url


def _printable(line: str) -> str:
    return line.encode("unicode_escape").decode()
