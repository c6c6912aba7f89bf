"""Reads McpBridges entry by entry, so that a bad entry leaves the others working."""

import importlib
from collections.abc import Callable, Mapping

from pygress.diagnostics import Code, Diagnostic, Effect, Field, Ref, quoted
from pygress.objects import Object
from pygress.objects.core import Secret
from pygress.objects.fields import Fields, Malformed
from pygress.objects.higress import McpBridge
from pygress.sources.registries import direct
from pygress.sources.registries.configured import ConfiguredEntry, Watcher
from pygress.sources.registries.entry import malformed, read_exposure

_DIRECT = {"static": direct.read_static, "dns": direct.read_dns}
_Configure = Callable[[Fields, Mapping[str, bytes] | None], Watcher]
# Each module has such a `configure`, which takes the Secret's data, and is imported when an entry needs it.
_MODULES = {
    "nacos": "nacos",
    "nacos2": "nacos",
    "nacos3": "nacos",
    "consul": "consul",
    "eureka": "eureka",
    "zookeeper": "zookeeper",
}
_UNSUPPORTED = (
    *("enableMCPServer", "mcpServerExportDomains", "mcpServerBaseUrl"),
    *("enableScopeMcpServers", "allowMcpServers", "consulNamespace", "metadata"),
)
_KNOWN = (
    *("type", "name", "domain", "port", "protocol", "sni", "vport", "authSecretName", "proxyName"),
    *("nacosAddressServer", "nacosAccessKey", "nacosSecretKey", "nacosNamespaceId", "nacosNamespace"),
    *("nacosGroups", "nacosRefreshInterval", "nacosTimeout"),
    *("consulDatacenter", "consulServiceTag", "consulRefreshInterval", "zkServicesPath"),
    *_UNSUPPORTED,
)


class Plan:
    """The entries that McpBridges ask for, the Secrets that those name, and what is wrong with them."""

    def __init__(self, lookup: Callable[[Ref], Object | None], namespace: str | None) -> None:
        self.entries: dict[tuple[str, ...], ConfiguredEntry] = {}
        self.secrets: set[Ref] = set()
        self.diagnostics: list[Diagnostic] = []
        self._lookup = lookup
        self._namespace = namespace

    def add(self, bridge: McpBridge) -> None:
        ref = bridge.ref
        if ref.name != "default" or self._namespace not in (None, ref.namespace):
            where = f" in namespace {self._namespace}" if self._namespace else ""
            message = f"only the McpBridge named 'default'{where} is read"
            self._say(Code.BAD_REGISTRY, ref, ("metadata", "name"), message, Effect.IGNORED)
            return
        spec = Fields(bridge.spec, ("spec",))
        self._report_unread(ref, spec, known=("registries", "proxies"), unsupported=("proxies",))
        items = bridge.spec.get("registries") or []
        if not isinstance(items, list):
            self._refuse(ref, malformed(spec, "registries", "must be a list"))
            return
        for index, item in enumerate(items):
            field: Field = ("spec", "registries", index)
            try:
                self._keep(self._read(ref, Fields(item, field)))
            except Malformed as problem:
                self._refuse(ref, problem)
            except Exception as error:
                message = f"reading this entry failed with {type(error).__name__}"
                self._say(Code.INTERNAL_ERROR, ref, field, message, Effect.NOT_SERVED)

    def _read(self, bridge: Ref, fields: Fields) -> ConfiguredEntry:
        self._report_unread(bridge, fields, _KNOWN, _UNSUPPORTED)
        kind, name = fields.text("type"), fields.text("name")
        if kind not in _DIRECT and kind not in _MODULES:
            raise malformed(fields, "type", f"must be one of {', '.join([*_DIRECT, *_MODULES])}")
        if fields.text("proxyName"):
            raise malformed(fields, "proxyName", "is not supported, and the proxy is never bypassed")
        exposure = read_exposure(fields)
        if kind in _DIRECT:
            listing, exposure = _DIRECT[kind](fields, exposure)
            return ConfiguredEntry(bridge, fields.path, kind, name, exposure, listing)
        return ConfiguredEntry(
            bridge, fields.path, kind, name, exposure, self._watcher(bridge, fields, _MODULES[kind])
        )

    def _watcher(self, bridge: Ref, fields: Fields, module: str) -> Watcher | None:
        configure: _Configure = importlib.import_module(f"{__package__}.{module}").configure
        watcher = configure(fields, None)  # other mistakes show even while the Secret is missing
        name = fields.text("authSecretName")
        if not name:
            return watcher
        if "/" in name:
            raise malformed(fields, "authSecretName", "must name a Secret in the McpBridge's own namespace")
        ref = Ref("Secret", bridge.namespace, name)
        self.secrets.add(ref)
        field = (*fields.path, "authSecretName")
        secret = self._lookup(ref)
        if not isinstance(secret, Secret):
            message = f"Secret {quoted(ref.qualified_name)} does not exist, so the registry is not asked"
            self.diagnostics.append(
                Diagnostic(Code.MISSING_SECRET, bridge, field, message, Effect.STALE, about=ref)
            )
            return None
        try:
            return configure(fields, secret.data)
        except Malformed as problem:
            self._say(Code.BAD_SECRET, bridge, field, str(problem), Effect.STALE)
            return None

    def _keep(self, entry: ConfiguredEntry) -> None:
        if earlier := self.entries.get(entry.key):
            message = f"{entry} is listed again further down"
            self._say(Code.BAD_REGISTRY, entry.bridge, earlier.field, message, Effect.SUPERSEDED)
        self.entries[entry.key] = entry

    def _report_unread(
        self, ref: Ref, fields: Fields, known: tuple[str, ...], unsupported: tuple[str, ...]
    ) -> None:
        for field, message in fields.strangers(*known):
            self._say(Code.UNKNOWN_FIELD, ref, field, message, Effect.IGNORED)
        for key in unsupported:
            if fields.raw.get(key):
                message = f"{key} is not supported"
                self._say(Code.UNSUPPORTED_SETTING, ref, (*fields.path, key), message, Effect.IGNORED)

    def _refuse(self, ref: Ref, problem: Malformed) -> None:
        self._say(Code.BAD_REGISTRY, ref, problem.field, str(problem), Effect.NOT_SERVED)

    def _say(self, code: Code, ref: Ref, field: Field, message: str, effect: Effect) -> None:
        self.diagnostics.append(Diagnostic(code, ref, field, message, effect))
