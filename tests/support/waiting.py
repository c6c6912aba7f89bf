"""Polling for a condition, with a deadline."""

import asyncio
import inspect
import time

POLL_SECONDS = 0.01


def wait_until(condition, what="the condition", timeout=60, pause=POLL_SECONDS):
    """Return the first true value of `condition()`. A refused or reset connection counts as not yet."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            last = condition()
            if last:
                return last
        except OSError as error:
            last = error
        assert time.monotonic() < deadline, f"timed out waiting for {what}; last saw {last!r}"
        time.sleep(pause)


async def await_until(condition, what="the condition", timeout=60):
    """Like `wait_until`, for a condition that needs the event loop to run."""
    deadline = time.monotonic() + timeout
    while True:
        last = condition()
        if inspect.isawaitable(last):
            last = await last
        if last:
            return last
        assert time.monotonic() < deadline, f"timed out waiting for {what}; last saw {last!r}"
        await asyncio.sleep(POLL_SECONDS)
