"""On-demand certificates under the names of handshakes that are not in lower case."""

from collections.abc import Callable, Iterable

from pygress import xds

MAX_SPELLINGS = 4

Changes = tuple[list[xds.Resource], list[xds.Key]]


class OnDemandCertificates:
    """Envoy asks with the client's own spelling, so each mix of cases is a resource, and those are capped."""

    def __init__(self, secret_for: Callable[[str], xds.Resource | None]) -> None:
        self._secret_for = secret_for
        self._spellings: dict[str, dict[str, None]] = {}  # by host, the oldest first
        self._asked: dict[str, None] = {}
        self._stale: set[str] = set()

    def ask(self, names: Iterable[str]) -> None:
        self._asked.update(dict.fromkeys(names))

    def note_change(self, host: str) -> None:
        if host in self._spellings:
            self._stale.add(host)

    def answer(self) -> Changes:
        """For the names asked for since the last call."""
        asked, self._asked = self._asked, {}
        upsert: dict[str, xds.Resource] = {}
        remove: list[xds.Key] = []
        for name in asked:
            if (secret := self._secret_for(name)) is None:
                continue
            upsert[name] = secret
            spellings = self._spellings.setdefault(name.lower(), {})
            spellings[name] = None
            if len(spellings) > MAX_SPELLINGS:
                oldest = next(iter(spellings))
                del spellings[oldest]
                upsert.pop(oldest, None)
                remove.append((xds.SECRET, oldest))
        return list(upsert.values()), remove

    def refresh(self) -> Changes:
        """For the hosts that changed since the last call."""
        stale, self._stale = self._stale, set()
        secrets = {name: self._secret_for(name) for host in stale for name in self._spellings.get(host, ())}
        gone = [name for name, secret in secrets.items() if secret is None]
        for name in gone:
            self._spellings.pop(name.lower(), None)
        return [secret for secret in secrets.values() if secret], [(xds.SECRET, name) for name in gone]
