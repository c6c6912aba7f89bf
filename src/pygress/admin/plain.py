"""Model values as JSON data for people to read. Nothing secret survives the conversion."""

from enum import Enum

from msgspec import Struct

from pygress.diagnostics import Ref
from pygress.model.backends import FixedAddress, RegistryAddress, ServiceAddress
from pygress.model.guards import Authentication, AuthService, IpAccess, Passwords
from pygress.model.routes import Destination
from pygress.model.text import Variable
from pygress.model.tls import Authority, Certificate

REDACTED = "[redacted]"
_TEXT_FIELD = tuple[str | Variable, ...]


def plain(value: object) -> object:
    """Only known types are shown, so a new kind of secret is hidden without being listed here."""
    match value:
        case Enum():
            return plain(value.value)
        case None | str() | int() | float():
            return value
        case Ref() | Variable() | ServiceAddress() | RegistryAddress() | FixedAddress():
            return str(value)
        case Certificate() | Authority():
            return str(value.secret)
        case Struct():
            return _members(value)
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
        case tuple() | list() | frozenset():
            return [plain(item) for item in value]
    return REDACTED


def tagged(value: Struct) -> dict[str, object]:
    return {"type": type(value).__name__, **_members(value)}


def _members(value: Struct) -> dict[str, object]:
    members: dict[str, object] = {}
    for name in value.__struct_fields__:
        member = getattr(value, name)
        is_text = type(value).__annotations__.get(name) == _TEXT_FIELD
        members[name] = "".join(map(str, member)) if is_text else plain(member)
    return members | _aliases(value)


def _aliases(value: Struct) -> dict[str, object]:
    """Keys of the API that are no fields of the model."""
    if isinstance(value, Destination):
        return {"backend": plain(value.backend)}
    if isinstance(value, Authentication):
        kinds = {"passwords": Passwords, "service": AuthService, "addresses": IpAccess}
        by_kind: dict[type, Struct] = {type(check): check for check in value.checks}
        aliases = {key: plain(by_kind.get(kind)) for key, kind in kinds.items()}
        return aliases | {"checks": [tagged(check) for check in value.checks]}
    return {}
