"""What can go wrong between pygress and an API server."""


class KubeError(Exception):
    """The message is one line, and holds no credential."""

    retry_after = 0.0


class ApiError(KubeError):
    """The server answered, and refused. `reason` is empty unless the answer was a Status object."""

    def __init__(self, status: int, reason: str, message: str, retry_after: float = 0.0) -> None:
        super().__init__(f"the API server answered {status}: {' '.join(message.split())[:300]}")
        self.status = status
        self.reason = reason
        self.retry_after = retry_after

    @property
    def is_final(self) -> bool:
        """Whether it is about this request, as a quota or a policy is, and not about the server's health."""
        return 400 <= self.status < 500 and self.status not in (401, 408, 429)
