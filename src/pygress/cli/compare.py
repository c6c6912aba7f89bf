"""`pygress compare`."""

import gzip
import io
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import BinaryIO

import click

from pygress import explain
from pygress.app import snapshot
from pygress.app.settings import Settings
from pygress.cli import flags
from pygress.cli.option import ParsedType, option
from pygress.diagnostics import Effect, Ref
from pygress.engine.engine import Engine
from pygress.migrate.compare import trial
from pygress.migrate.compare.access_log import MAX_LINE_BYTES, Replay
from pygress.migrate.compare.client import DEFAULT_HEADERS, Address, GatewayClient
from pygress.migrate.compare.derive import derive, stand_in_services
from pygress.migrate.compare.probes import SAFE_METHODS, TrialRequest
from pygress.migrate.compare.results import Results
from pygress.objects.ingress import Ingress


class CannotCompare(click.ClickException):
    exit_code = 2  # 1 means that differences were found


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9._-]*", text):
        raise ValueError(text)
    return text.lower()


_URL = ParsedType("http[s]://HOST[:PORT]", Address.parse)
_NAME = ParsedType("a name", _name)
_POSITIVE = click.FloatRange(0.001, 1e6)


@click.command("compare")
@option("--old", type=_URL, multiple=True, required=True, metavar="URL", help="The gateway in service.")
@option("--new", type=_URL, multiple=True, required=True, metavar="URL", help="The one to replace it.")
@option("--log", type=click.File("rb"), help="Replay this nginx access log: plain, gzipped, or - for stdin.")
@option("--host", "hosts", type=_NAME, multiple=True, metavar="NAME", help="For log lines that name none.")
@option("--header", "headers", type=_NAME, multiple=True, metavar="NAME", help="Another header to compare.")
@option("--unsafe-methods", is_flag=True, help="Also send POST, PUT, DELETE and the like, without a body.")
@option("--rate", type=_POSITIVE, default=20, metavar="N", help="Requests a second to each gateway.")
@option("--limit", type=click.IntRange(1), default=10_000, metavar="N", help="The most requests to compare.")
@option("--timeout", type=_POSITIVE, default=10, metavar="SECONDS", help="How long to wait for an answer.")
@option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="How to print it.")
@flags.with_settings(required=False)
def command(
    settings: Settings,
    old: Sequence[Address],
    new: Sequence[Address],
    log: BinaryIO | None,
    hosts: Sequence[str],
    headers: Sequence[str],
    unsafe_methods: bool,
    rate: float,
    limit: int,
    timeout: float,
    form: str,
) -> None:
    """Send the same requests to two gateways and list the differences.

    Requests are derived from the Ingresses in PATH, or taken from --log. Give --old and --new twice to
    compare both HTTP and HTTPS. Exits with 1 if answers differ, and with 2 if nothing could be compared.
    """
    if not (log or settings.paths or settings.kubernetes):
        raise click.UsageError("name a file or folder of manifests, or pass --kubernetes or --log")
    schemes = _schemes(old, new)
    clients = [_client(addresses, [*DEFAULT_HEADERS, *headers], timeout) for addresses in (old, new)]
    engine = _load(settings)
    owner = partial(_owner, engine)
    skipped: Counter[str] = Counter()
    meant: dict[TrialRequest, Ref | None] = {}
    candidates: Iterable[TrialRequest]
    if log:
        replay = Replay(_ingresses(engine), owner, schemes, hosts)
        candidates, skipped = replay.probes(_lines(log)), replay.skipped
    else:
        candidates = meant = derive(engine.model.hosts.values.values(), _ingresses(engine), schemes)
    probes = _chosen(candidates, unsafe_methods, limit, skipped)
    outcomes = trial.run(probes, clients[0], clients[1], rate)
    with click.progressbar(outcomes, len(probes), file=sys.stderr, show_pos=True) as progress:
        finished = list(progress)
    if all(outcome.unanswered for outcome in finished):
        raise CannotCompare(f"both gateways gave {finished[0].status}; check the URLs' schemes and ports")
    owners = {done.probe: owner(done.probe) or meant.get(done.probe) for done in finished if done.differences}
    results = Results(finished, owners, skipped, from_log=log is not None)
    click.echo(results.as_json() if form == "json" else results.as_text())
    sys.exit(1 if results.differing else 0)


def _schemes(old: Sequence[Address], new: Sequence[Address]) -> list[str]:
    schemes = sorted({address.scheme for address in old})
    if any(sorted(address.scheme for address in side) != schemes for side in (old, new)):
        raise click.UsageError("give --old and --new one http:// URL each, one https:// URL each, or both")
    return schemes


def _client(addresses: Sequence[Address], headers: list[str], timeout: float) -> GatewayClient:
    client = GatewayClient(addresses, headers, timeout)
    for address in addresses:
        try:
            client.connect(address.scheme).close()
        except OSError as error:
            raise CannotCompare(f"cannot connect to {address}: {error.strerror or error}") from None
    return client


def _load(settings: Settings) -> Engine:
    loaded = snapshot.load(settings)
    for problem in loaded.store.problems():
        if problem.effect is Effect.NOT_LOADED:
            place = ":".join(str(part) for part in problem.position or () if part)
            raise CannotCompare(f"{place or problem.ref}: {problem.message}; its requests would be left out")
    loaded.engine.apply(stand_in_services(_ingresses(loaded.engine)))
    loaded.engine.settle()
    return loaded.engine


def _ingresses(engine: Engine) -> list[Ingress]:
    objects = (engine.inputs.objects.values[ref] for ref in sorted(engine.model.ingresses.values))
    return [obj for obj in objects if isinstance(obj, Ingress)]


def _owner(engine: Engine, probe: TrialRequest) -> Ref | None:
    request = explain.RequestSpec(probe.url, probe.method, dict(probe.headers))
    route = explain.explain(engine.model, request).route
    return route.origin.ref if route else None


def _lines(log: BinaryIO) -> Iterator[str]:
    buffered = io.BufferedReader(log)  # type: ignore[type-var]
    try:
        stream = gzip.GzipFile(fileobj=buffered) if buffered.peek(2).startswith(b"\x1f\x8b") else buffered
        while line := stream.readline(MAX_LINE_BYTES):
            yield line.decode(errors="replace")
    except (OSError, EOFError, zlib.error) as error:
        raise CannotCompare(f"cannot read the log: {error}") from None


def _chosen(
    candidates: Iterable[TrialRequest], unsafe: bool, limit: int, skipped: Counter[str]
) -> list[TrialRequest]:
    chosen: dict[TrialRequest, None] = {}
    for probe in candidates:
        if not (unsafe or probe.method in SAFE_METHODS):
            skipped["requests with unsafe methods (see --unsafe-methods)"] += 1
        elif len(chosen) < limit or probe in chosen:
            chosen[probe] = None
        else:
            skipped["requests beyond --limit"] += 1
    if not chosen:
        reasons = "; ".join(f"skipped {reason}: {number}" for reason, number in skipped.items())
        raise CannotCompare(
            f"there is no request to send: {reasons or 'the input names no Ingress to serve'}"
        )
    return list(chosen)
