"""What pygress has to say about an object, as plain values."""

from enum import Enum, StrEnum
from typing import NamedTuple

from msgspec import Struct

Field = tuple[str | int, ...]


class Ref(NamedTuple):
    """The identity of an input object. The namespace is empty for kinds that have none."""

    kind: str
    namespace: str
    name: str

    @property
    def qualified_name(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    def __str__(self) -> str:
        return f"{self.kind} {self.qualified_name}"


class Position(NamedTuple):
    file: str
    line: int | None = None


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Code(StrEnum):
    """Stable names: scripts match on them."""

    BAD_FILE = "bad-file"
    BAD_OBJECT = "bad-object"
    DUPLICATE_OBJECT = "duplicate-object"
    UNKNOWN_FIELD = "unknown-field"
    OTHER_CLASS = "other-class"
    BAD_VALUE = "bad-value"
    BAD_HOST = "bad-host"
    BAD_PATH = "bad-path"
    BAD_REGEX = "bad-regex"
    BAD_BACKEND = "bad-backend"
    BAD_SECRET = "bad-secret"
    BAD_CERTIFICATE = "bad-certificate"
    EXPIRED_CERTIFICATE = "expired-certificate"
    ACME_FAILED = "acme-failed"
    UNKNOWN_ANNOTATION = "unknown-annotation"
    UNSUPPORTED_ANNOTATION = "unsupported-annotation"
    NEEDLESS_ANNOTATION = "needless-annotation"
    INACTIVE_ANNOTATION = "inactive-annotation"
    DIFFERS = "differs"
    UNSUPPORTED_SNIPPET = "unsupported-snippet"
    IGNORED_DIRECTIVE = "ignored-directive"
    UNKNOWN_SETTING = "unknown-setting"
    UNSUPPORTED_SETTING = "unsupported-setting"
    MISSING_SERVICE = "missing-service"
    MISSING_PORT = "missing-port"
    MISSING_SECRET = "missing-secret"
    MISSING_CONFIGMAP = "missing-configmap"
    MISSING_RESOURCE = "missing-resource"
    FOREIGN_REFERENCE = "foreign-reference"
    PATH_CONFLICT = "path-conflict"
    HOST_CONFLICT = "host-conflict"
    FOREIGN_HOST = "foreign-host"
    BAD_LISTENER = "bad-listener"
    NOT_ATTACHED = "not-attached"
    MIXED_DIALECTS = "mixed-dialects"
    REGEX_SPREADS = "regex-spreads"
    SHADOWED_PATH = "shadowed-path"
    ORPHAN_CANARY = "orphan-canary"
    SOURCE_DOWN = "source-down"
    BAD_REGISTRY = "bad-registry"
    REGISTRY_DOWN = "registry-down"
    ISSUER_DOWN = "issuer-down"
    LIMIT_NOT_SHARED = "limit-not-shared"
    BAD_PLUGIN = "bad-plugin"
    ISTIO_DIFFERS = "istio-differs"
    ISTIO_UNSUPPORTED = "istio-unsupported"
    ISTIO_SECRET = "istio-secret"
    PROXY_REJECTED = "proxy-rejected"
    PROXY_TOO_OLD = "proxy-too-old"
    INTERNAL_ERROR = "internal-error"


class Effect(Enum):
    """What a finding does to traffic, which also decides how serious it is."""

    HOST_DENIED = Severity.ERROR, "the whole host answers 503"
    ROUTE_DENIED = Severity.ERROR, "its routes answer 503"
    PATH_DENIED = Severity.ERROR, "this path answers 503"
    NOT_SERVED = Severity.ERROR, "it is not served"
    NOT_PROVISIONED = Severity.ERROR, "its proxies are neither created nor changed"
    TLS_BACKENDS_FAIL = Severity.ERROR, "backends with a BackendTLSPolicy cannot be reached"
    NOT_LOADED = Severity.ERROR, "it is not loaded; a running gateway keeps its last good version"
    OLD_CONFIG_KEPT = Severity.ERROR, "the proxy keeps its previous configuration"
    DEFAULT_CERTIFICATE = Severity.WARNING, "the default certificate is served"
    HANDSHAKES_FAIL = Severity.WARNING, "connections on which it is verified fail"
    NO_BACKEND = Severity.WARNING, "its requests get 503 until the backend exists"
    SHARE_FAILS = Severity.WARNING, "its share of requests gets 500, or of connections is refused"
    NO_PARENT = Severity.WARNING, "nothing is served through it until it exists"
    NOT_ENFORCED = Severity.WARNING, "it is NOT enforced, and traffic is served without it"
    STALE = Severity.WARNING, "the last known state stays in service"
    SUPERSEDED = Severity.WARNING, "the other one applies"
    IGNORED = Severity.WARNING, "it is ignored"
    SERVED = Severity.WARNING, "traffic is served"
    DIFFERS = Severity.INFO, "traffic is served, with this difference"
    NONE = Severity.INFO, "no effect on traffic"

    def __init__(self, severity: Severity, text: str) -> None:
        self.severity = severity
        self.text = text


class Diagnostic(Struct, frozen=True):
    """`position` is set only where no object can be named; otherwise it is looked up when shown."""

    code: Code
    ref: Ref | None
    field: Field
    message: str
    effect: Effect
    position: Position | None = None
    about: Ref | None = None  # the absent object, for the `missing-*` codes

    @property
    def severity(self) -> Severity:
        return self.effect.severity

    def __str__(self) -> str:
        subject = f" {self.ref}:" if self.ref else ""
        return f"{self.severity}[{self.code}]{subject} {self.message}; {self.effect.text}"


def quoted(text: str, limit: int = 80) -> str:
    """Users' text for a message: one line, escaped and bounded."""
    return repr(text if len(text) <= limit else text[:limit] + "...")
