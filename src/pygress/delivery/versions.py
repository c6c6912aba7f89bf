"""Reports proxies whose Envoy is too old for what we send."""

import re

from pygress import xds
from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.sources.store import Store

MINIMUM_ENVOY = (1, 40)
_VERSION = re.compile(r"v?([0-9]{1,4})\.([0-9]{1,4})\b")


class OutdatedProxies:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._versions: dict[xds.Client, tuple[int, int]] = {}

    def note(self, client: xds.Client) -> None:
        stated = _VERSION.match(client.node.user_agent_version) if client.node.is_envoy else None
        if stated and (version := (int(stated[1]), int(stated[2]))) < MINIMUM_ENVOY:
            self._versions[client] = version
            self._report()

    def forget(self, client: xds.Client) -> None:
        if self._versions.pop(client, None):
            self._report()

    def _report(self) -> None:
        """Of the oldest alone, since a client can state any version."""
        diagnostics = []
        if self._versions:
            oldest, needed = (
                ".".join(map(str, each)) for each in (min(self._versions.values()), MINIMUM_ENVOY)
            )
            message = f"a proxy runs Envoy {oldest}, and pygress needs {needed} or later"
            diagnostics.append(Diagnostic(Code.PROXY_TOO_OLD, None, (), message, Effect.NOT_SERVED))
        self._store.report(OutdatedProxies, diagnostics)
