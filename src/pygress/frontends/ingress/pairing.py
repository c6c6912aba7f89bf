"""Finds the path of an ordinary Ingress that each path of a canary takes its traffic from."""

from msgspec import structs

from pygress.diagnostics import Code, Effect, quoted
from pygress.frontends.ingress.context import HostContext
from pygress.frontends.ingress.entries import Entry, entries_of
from pygress.frontends.ingress.ingress import ParsedIngress


def paired_canaries(
    ingresses: list[ParsedIngress], primaries: list[Entry], context: HostContext
) -> dict[object, list[Entry]]:
    """By the key of their primary's entry."""
    paired: dict[object, list[Entry]] = {}
    if not any(ingress.behaviour.canary for ingress in ingresses):
        return paired
    holders = {entry.key: entry.ingress for entry in primaries}
    # A canary need not repeat the `use-regex` that decides how its primary's path is read.
    by_spelling = {(entry.path, *entry.key[1:]): entry.key for entry in reversed(primaries)}
    for ingress in ingresses:
        for own in entries_of(ingress, context.host, context.diagnostics) if ingress.behaviour.canary else ():
            key = own.key if own.key in holders else by_spelling.get((own.path, *own.key[1:]), own.key)
            entry, holder = structs.replace(own, key=key), holders.get(key)
            if holder and holder.tenant == ingress.tenant:
                paired.setdefault(entry.key, []).append(entry)
            elif holder:
                message = f"{holder.ref} has this path, and a canary takes no other namespace's traffic"
                context.diagnostics.append(entry.finding(Code.FOREIGN_HOST, message, Effect.IGNORED))
            else:
                message = (
                    f"no ordinary Ingress has {quoted(context.host + entry.path, 200)} with this path type"
                )
                context.diagnostics.append(entry.finding(Code.ORPHAN_CANARY, message, Effect.IGNORED))
    return paired
