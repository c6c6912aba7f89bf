"""One child process, restarted when it exits."""

import asyncio
import contextlib
import logging
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pygress.backoff import doubled

log = logging.getLogger(__name__)

TETHER = Path(__file__).with_name("tether.py")


class ChildFailedError(Exception):
    """The child cannot be started, or exits at once every time."""


@dataclass(frozen=True, slots=True)
class RestartPolicy:
    first_delay: float = 0.1
    longest_delay: float = 5.0
    stable_after: float = 10.0
    """A child that lived this many seconds had started properly."""
    failed_starts: int | None = 5
    """Give up after this many short lives in a row; `None` never does."""

    def delay(self, short_lives: int) -> float:
        return doubled(self.first_delay, self.longest_delay, short_lives)


DEFAULT_POLICY = RestartPolicy()


class SupervisedProcess:
    """Await `run()` in a task; end it with `stop()` or by cancelling that task.

    The child shares our output. It has its own session, so a terminal's Ctrl-C reaches only us and we can
    drain it first, and it is killed if we die.
    """

    def __init__(
        self,
        name: str,
        argv: Sequence[str | Path],
        *,
        env: Mapping[str, str] | None = None,
        grace: float = 5.0,
        policy: RestartPolicy = DEFAULT_POLICY,
        on_exit: Callable[[int], None] | None = None,
    ) -> None:
        """`on_exit` is given the status of each exit that nobody asked for."""
        self.name = name
        self.restarts = 0
        self.spawned = asyncio.Event()
        self._argv = [str(argument) for argument in argv]
        self._env = env
        self._grace = grace
        self._policy = policy
        self._on_exit = on_exit
        self._child: asyncio.subprocess.Process | None = None
        self._stopping = asyncio.Event()

    @property
    def pid(self) -> int | None:
        """The child's process id, while there is a child."""
        return self._child.pid if self._child and self._child.returncode is None else None

    async def run(self) -> None:
        """Keep the child running until stopped. Raises `ChildFailedError` when the policy gives up."""
        short_lives = 0
        while not self._stopping.is_set():
            started = time.monotonic()
            status = await self._run_once()
            if self._stopping.is_set():
                return
            if self._on_exit:
                self._on_exit(status)
            short_lives = short_lives + 1 if time.monotonic() - started < self._policy.stable_after else 0
            if short_lives == self._policy.failed_starts:
                raise ChildFailedError(
                    f"{self.name} failed {short_lives} starts in a row; last it {_describe(status)}"
                )
            await self._back_off(status, self._policy.delay(short_lives))

    async def stop(self) -> None:
        """Send SIGTERM, then SIGKILL after the grace period, and return once the child is gone."""
        self._stopping.set()
        await self._terminate()

    async def _run_once(self) -> int:
        if shutil.which(self._argv[0]) is None:
            raise ChildFailedError(f"cannot start {self.name}: {self._argv[0]} is not an executable file")
        tethered = [sys.executable, "-I", "-S", str(TETHER), str(os.getpid()), *self._argv]
        try:
            self._child = await asyncio.create_subprocess_exec(
                *tethered, stdin=asyncio.subprocess.DEVNULL, env=self._env, start_new_session=True
            )
        except OSError as error:
            raise ChildFailedError(f"cannot start {self.name}: {error}") from error
        self.spawned.set()
        try:
            if not self._stopping.is_set():
                await self._child.wait()
        finally:
            await self._terminate()
        return await self._child.wait()

    async def _back_off(self, status: int, delay: float) -> None:
        log.warning("%s %s; restarting it in %.1f s", self.name, _describe(status), delay)
        try:
            await asyncio.wait_for(self._stopping.wait(), delay)
        except TimeoutError:
            self.restarts += 1

    async def _terminate(self) -> None:
        child = self._child
        if child is None or child.returncode is not None:
            return
        _send(child, signal.SIGTERM)
        try:
            await asyncio.wait_for(child.wait(), self._grace)
        except TimeoutError:
            log.warning("%s still runs %g s after SIGTERM; killing it", self.name, self._grace)
        finally:
            _send(child, signal.SIGKILL)
        await child.wait()


def _send(child: asyncio.subprocess.Process, number: signal.Signals) -> None:
    if child.returncode is None:
        with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS refuses to signal a zombie
            os.killpg(child.pid, number)


def _describe(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
