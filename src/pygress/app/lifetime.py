"""The life of a server process: logging, signals, background tasks and ports."""

import asyncio
import contextlib
import errno
import gc
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import Future
from typing import Any

from pygress.app.settings import Settings, StartupError
from pygress.hostport import host_port
from pygress.supervisor.output import lossy_output

log = logging.getLogger("pygress")


def run_server(main: Callable[[asyncio.Event], Coroutine[Any, Any, None]], log_level: str) -> None:
    """The first SIGTERM or SIGINT sets the event that `main` is given, and a second one cancels it."""
    logging.basicConfig(stream=sys.stderr, format="%(asctime)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z")
    log.setLevel(log_level.upper())
    try:
        with lossy_output():
            asyncio.run(_until_signalled(main))
    except* StartupError as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from None
    finally:
        gc.freeze()  # or the interpreter would walk every host once more on its way out


async def _until_signalled(main: Callable[[asyncio.Event], Coroutine[Any, Any, None]]) -> None:
    stopping = asyncio.Event()
    task = asyncio.create_task(main(stopping))

    def on_signal() -> None:
        if stopping.is_set():
            task.cancel()
        stopping.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, on_signal)
    with contextlib.suppress(asyncio.CancelledError):
        await task


@contextlib.asynccontextmanager
async def background(*jobs: Coroutine[Any, Any, object]) -> AsyncIterator[None]:
    """Runs the jobs beside the block and cancels them at its end. A job that fails ends the block."""
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(job) for job in jobs]
        yield
        for task in tasks:
            task.cancel()


async def in_abandonable_thread(work: Callable[[], None]) -> None:
    """Unlike `asyncio.to_thread`, this lets the process exit while `work` still waits for its input."""
    outcome: Future[None] = Future()
    outcome.set_running_or_notify_cancel()

    def attempt() -> None:
        try:
            work()
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    threading.Thread(target=attempt, daemon=True).start()
    await asyncio.wrap_future(outcome)


def check_ports(settings: Settings, ports: dict[str, int]) -> None:
    """Takes ports by their flags. Envoy binds with SO_REUSEPORT, so it would share a busy one in silence."""
    addresses = {flag: (settings.bind, port) for flag, port in ports.items()}
    addresses["--admin-port"] = settings.admin_address
    with contextlib.ExitStack() as probes:
        for flag, (host, port) in addresses.items():
            try:
                probe = probes.enter_context(
                    socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
                )
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((host, port))
                if [taken for _, taken in addresses.values()].count(port) > 1:
                    raise OSError(errno.EADDRINUSE, "")
            except OSError as error:
                raise cannot_listen(settings, flag, (host, port), error) from None


def cannot_listen(settings: Settings, flag: str, address: tuple[str, int], error: OSError) -> StartupError:
    code = error.errno or 0
    remedy = flag if code in (errno.EADDRINUSE, errno.EACCES) else _bind_flag(settings, flag)
    where, cause = host_port(*address), os.strerror(code).lower()
    return StartupError(f"cannot listen on {where}: {cause}; choose another with {remedy}")


def _bind_flag(settings: Settings, port_flag: str) -> str:
    return "--admin-bind" if settings.admin_bind and port_flag == "--admin-port" else "--bind"
