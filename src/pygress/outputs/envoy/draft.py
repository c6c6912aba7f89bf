"""One route while its policies add to it."""

import copy
from collections.abc import Callable

from pygress.model.policies import HostRewrite, PathRewrite
from pygress.model.routes import Route
from pygress.model.settings import GatewaySettings
from pygress.model.text import Source, Text, Variable
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.wire import plain_format
from pygress.proto.envoy import Fields

METADATA = "pygress"

_FORMATS = {
    Source.SCHEME: "%REQ(x-forwarded-proto)%",
    Source.METHOD: "%REQ(:method)%",
    Source.PROTOCOL: "%PROTOCOL%",
    Source.CLIENT_ADDRESS: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%",
    Source.SERVER_PORT: "%DOWNSTREAM_LOCAL_PORT%",
    Source.REQUEST_ID: "%REQ(x-request-id)%",
    Source.CERTIFICATE: "%DOWNSTREAM_PEER_CERT%",
    Source.CERTIFICATE_SUBJECT: "%DOWNSTREAM_PEER_SUBJECT%",
    Source.CERTIFICATE_ISSUER: "%DOWNSTREAM_PEER_ISSUER%",
}


class Draft:
    def __init__(self, route: Route, gateway: Callable[[], GatewaySettings], profile: Profile) -> None:
        self.route = route
        self.profile = profile
        self.gateway = gateway  # a function, so that only the routes that ask depend on it
        self.fields: Fields = {}  # of the Route
        self.forwarding: Fields = {}  # of its RouteAction, if it forwards
        self.filter_configs: Fields = {}
        self.scripts: dict[str, Fields] = {}  # the route metadata that each Lua filter reads
        self.keeps_clean_path = False
        self.variables: dict[str, Variable] = {}  # those that filters must work out
        self.rate_limits: list[tuple[str, int, Fields]] = []  # filter, status and list items, for the host
        self.metadata: dict[str, Fields] = {}  # for other filters than Lua
        self.refusals: list[tuple[Fields, Fields]] = []  # routes to put first: added match fields, and reply
        self.variants: list[tuple[list[Fields], Fields]] = []  # next: header matches, and RouteAction fields
        self.conditions: list[Fields] = []  # header matches, where one route has several drafts

    def narrowed(self, *conditions: Fields) -> "Draft":
        """A copy for some of the requests. Its members may be replaced, but not changed in place."""
        other = copy.copy(self)
        other.conditions = [*self.conditions, *conditions]
        return other

    def script(self, name: str) -> Fields:
        """The settings for a Lua filter, which this switches on."""
        return self.scripts.setdefault(name, {})

    def format(self, text: Text) -> str:
        """For Envoy's own substitution."""
        return "".join(plain_format(part) if isinstance(part, str) else self._format(part) for part in text)

    def template(self, text: Text) -> list[object]:
        """For `expand` in text.lua."""
        return [part if isinstance(part, str) else [self._key(part)] for part in text]

    def short_template(self, text: Text) -> str | list[object]:
        """The same as one string, where it can be. A list costs Envoy several times the memory."""
        parts = [part if isinstance(part, str) else self._key(part) for part in text]
        if any("%" in part for part in parts):
            return self.template(text)
        return "".join(part if isinstance(part, str) else f"%{self._key(part)}%" for part in text)

    def _format(self, variable: Variable) -> str:
        if variable.source in _FORMATS:
            return _FORMATS[variable.source]
        if variable.source is Source.REQUEST_URI and not self.route.policy(PathRewrite):
            return "%REQ(:path)%"
        changes = variable.name.startswith("x-forwarded-") or variable.name in ("x-real-ip", ":path")
        if variable.source is Source.HEADER and not (changes or self.route.policy(HostRewrite)):
            return f"%REQ({variable.name})%"
        return f"%DYNAMIC_METADATA({METADATA}:{self._key(variable)})%"

    def _key(self, variable: Variable) -> str:
        key = variable_key(variable)
        self.variables[key] = variable
        self.script(filters.PREPARE)
        return key


def variable_key(variable: Variable) -> str:
    return f"{variable.source}.{variable.name.replace(':', '~')}"
