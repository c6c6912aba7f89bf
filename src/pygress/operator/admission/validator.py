"""The verdict on one Ingress."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

from pygress.diagnostics import Code, Diagnostic, Severity
from pygress.kube.errors import KubeError
from pygress.kube.reviews import AdmissionVerdict, Review
from pygress.objects.fields import Malformed
from pygress.objects.ingress import Ingress
from pygress.objects.reading import identify, read_object
from pygress.sources.kubernetes import KubernetesSource

MAX_FINDINGS = 20
LOOKUP_SECONDS = 2


class Validator:
    """An absent Service or Secret is only a warning, because manifests are applied in any order."""

    def __init__(self, diagnose: Callable[[Ingress], list[Diagnostic]], source: KubernetesSource) -> None:
        self._diagnose = diagnose
        self._source = source

    async def __call__(self, review: Review) -> AdmissionVerdict:
        if review.kind.kind != "Ingress" or not self._source.covers(review.namespace):
            return AdmissionVerdict()
        try:
            ingress = _read(review.object)
        except Malformed as error:
            return AdmissionVerdict.deny(f"error[{Code.BAD_OBJECT}] {error}")
        if ingress is None or _is_unchanged(ingress, review):
            return AdmissionVerdict()
        diagnostics = [d for d in self._diagnose(ingress) if d.severity is not Severity.INFO]
        errors = [d for d in diagnostics if d.severity is Severity.ERROR and d.about is None]
        others = [d for d in diagnostics if d not in errors][:MAX_FINDINGS]
        holds = await asyncio.gather(*map(self._holds, others))
        warnings = [str(diagnostic) for diagnostic, true in zip(others, holds, strict=True) if true]
        if errors:
            return AdmissionVerdict.deny("\n".join(map(_refusal, errors[:MAX_FINDINGS])), warnings)
        return AdmissionVerdict(warnings=warnings)

    async def _holds(self, diagnostic: Diagnostic) -> bool:
        """A Secret that nothing mentions yet is not loaded, so translation takes it for missing."""
        if diagnostic.about is not None:
            with contextlib.suppress(KubeError, TimeoutError):
                return not await asyncio.wait_for(self._source.exists(diagnostic.about), LOOKUP_SECONDS)
        return True


def _read(document: dict[str, Any] | None) -> Ingress | None:
    ref = identify(document, "Ingress") if document else None
    obj = read_object(ref, document) if ref else None
    return obj if isinstance(obj, Ingress) else None


def _is_unchanged(ingress: Ingress, review: Review) -> bool:
    """Labels and finalizers of a broken Ingress must stay editable, or it could not even be deleted."""
    try:
        return ingress == _read(review.old_object)
    except Malformed:
        return False


def _refusal(diagnostic: Diagnostic) -> str:
    return f"error[{diagnostic.code}] {'.'.join(map(str, diagnostic.field))}: {diagnostic.message}"
