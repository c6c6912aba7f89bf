"""What the watches of one stream share."""

from collections.abc import Callable

from pygress.xds.protocol.values import Variant

_TRANSPORTS = {
    (Variant.DELTA, True): "delta-ads",
    (Variant.SOTW, True): "ads",
    (Variant.DELTA, False): "delta",
    (Variant.SOTW, False): "grpc",
    (Variant.POLL, False): "rest",
}


class Link:
    """`type_url` is None on an aggregated stream. `wake` is called when a response may have become ready."""

    def __init__(self, variant: Variant, type_url: str | None, label: str, wake: Callable[[], None]) -> None:
        self.type_url = type_url
        self.transport = _TRANSPORTS[variant, type_url is None]
        self.wake = wake
        self._label = label
        self._sent = 0
        self._answered = 0

    def next_nonce(self) -> tuple[int, str]:
        """A response's position on the stream, and its nonce."""
        self._sent += 1
        return self._sent, f"{self._label}-{self._sent}"

    def note_answer(self, position: int) -> None:
        self._answered = max(self._answered, position)

    def has_answered_past(self, position: int) -> bool:
        return position < self._answered
