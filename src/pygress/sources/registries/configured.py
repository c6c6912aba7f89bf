"""An entry together with where its services come from."""

from typing import Protocol

from pygress.sources.registries.entry import BridgeEntry, Listing
from pygress.sources.registries.feed import RegistryFeed


class Watcher(Protocol):
    """A registry's settings. Equal watchers do the same, so an edit restarts only those that differ."""

    async def follow(self, feed: RegistryFeed) -> None:
        """Feed until cancelled. It is called again after it raises `RegistryError` or returns."""


class ConfiguredEntry(BridgeEntry, frozen=True):
    source: Listing | Watcher | None  # None while its Secret is missing
