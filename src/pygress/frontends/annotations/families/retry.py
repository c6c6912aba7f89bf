import re

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option, reported_apart
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.model.policies import Retry

_FAILURES = ("error", "timeout", "invalid_header")
_MOST_RETRIES = 10


def _case(text: str) -> str:
    if text == "false":
        return "off"
    if text not in (*_FAILURES, "off", "non_idempotent") and not re.fullmatch(r"http_[45][0-9]{2}", text):
        raise ValueError("is not error, timeout, invalid_header, http_NNN, non_idempotent or off")
    return text


CASES = Option(
    "proxy-next-upstream",
    kinds.list_of("cases", _case),
    "When to try another endpoint. Only `non_idempotent` repeats a POST, PATCH or LOCK that was sent.",
    note="`timeout` covers connecting, not a backend that stays silent",
    differs_if=lambda text: "timeout" in text,
)
TRIES = Option(
    "proxy-next-upstream-tries",
    kinds.COUNT,
    "Attempts in the nginx dialect, and retries in the others; 3 by default.",
    note=f"there are {_MOST_RETRIES} retries at most",
    differs_if=lambda text: not re.fullmatch(r"[1-9]|10", text),
)
TIMEOUT = Option(
    "proxy-next-upstream-timeout",
    kinds.SECONDS,
    "The limit for each try, except in the nginx dialect.",
    note="the nginx dialect ignores it, because Envoy has no deadline for starting a new try",
    differs_if=reported_apart,
)


def build(values: Values) -> Retry | None:
    nginx = values.dialect.nginx_semantics
    if not nginx and not (values.has(CASES) or values.has(TRIES) or values.has(TIMEOUT)):
        return Retry(2, statuses=(503,))
    if nginx and values.get(TIMEOUT, 0) > 0:
        values.report(TIMEOUT, Code.DIFFERS, f"differs: {TIMEOUT.note}", Effect.DIFFERS)
    cases = values.get(
        CASES, ("error",) if nginx else ("error", "http_500", "http_502", "http_503", "http_504")
    )
    tries = values.get(TRIES, 3)
    retries = min((tries - 1 if tries else _MOST_RETRIES) if nginx else tries, _MOST_RETRIES)
    per_try = None if nginx else float(values.get(TIMEOUT, 0)) or None
    if "off" in cases or not retries:
        return Retry(0, on_failure=False, per_try_timeout=per_try) if per_try else None
    return Retry(
        retries,
        on_failure=any(case in _FAILURES for case in cases),
        statuses=tuple(sorted(int(case[5:]) for case in cases if case.startswith("http_"))),
        non_idempotent="non_idempotent" in cases,
        per_try_timeout=per_try,
    )


FAMILY = Family("Retries", (CASES, TRIES, TIMEOUT), build, produces=(Retry,))
