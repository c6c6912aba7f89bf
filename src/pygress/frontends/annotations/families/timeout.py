from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.model.policies import Timeouts

TOTAL = Option(
    "timeout",
    kinds.SECONDS,
    "Answer 504 if the whole exchange takes longer; 0 is no limit.",
    higress_only=True,
)
READ = Option(
    "proxy-read-timeout",
    kinds.seconds(1),
    "Seconds of silence before a 504; 60 by default in the nginx dialect.",
)
SEND = Option(
    "proxy-send-timeout",
    kinds.seconds(1),
    "Seconds that an upload may stall.",
    note="one timer covers both directions, and it is `proxy-read-timeout` where that is set",
)


def build(values: Values) -> Timeouts | None:
    idle = values.get(READ) or values.dialect.idle_timeout
    if not values.has(READ) and (send := values.get(SEND)):
        idle = max(send, idle or 0)  # a short send timeout must not cut a slow answer
    total = values.get(TOTAL)
    return Timeouts(float(total) if total else None, float(idle) if idle else None) if total or idle else None


FAMILY = Family("Timeouts", (TOTAL, READ, SEND), build, produces=(Timeouts,))
