"""The small parts between the engine and the operator."""

import asyncio

import pytest

from pygress import xds
from pygress.app.journal import LOGGED_AT_ONCE, Journal
from pygress.delivery.on_demand import MAX_SPELLINGS, OnDemandCertificates
from pygress.delivery.rejections import summary
from pygress.diagnostics import Code, Diagnostic, Effect, Severity
from pygress.engine.memo import Table
from pygress.outputs.envoy.bootstrap import requested_profile
from pygress.outputs.envoy.profile import Profile
from pygress.sources.store import Store
from tests.support.waiting import await_until


def finding(text, effect=Effect.IGNORED):
    return Diagnostic(Code.BAD_VALUE, None, (), text, effect)


def followed():
    findings, journal = Table(), Journal(Store(), lambda _: None)
    journal.follow(findings, journal.settle)
    return findings, journal


def test_a_diagnostic_stays_while_any_key_holds_it():
    findings, journal = followed()
    for key, held, count in [("a", True, 1), ("b", True, 1), ("a", False, 1), ("b", False, 0)]:
        findings.put(key, (finding("shared"),) if held else None)
        journal.settle()
        assert len(journal.current) == journal.counts[Severity.WARNING] == count


def test_a_flood_is_cut_short_with_errors_first(caplog):
    async def scenario():
        findings, journal = followed()
        findings.put("flood", tuple(finding(f"minor {number}") for number in range(LOGGED_AT_ONCE + 9)))
        findings.put("grave", (finding("zzz", Effect.ROUTE_DENIED),))
        journal.settle()
        writer = asyncio.create_task(journal.write_log())
        await await_until(lambda: "10 more diagnostics" in caplog.text)
        writer.cancel()

    asyncio.run(scenario())
    assert "zzz" in caplog.messages[0] and len(caplog.messages) == LOGGED_AT_ONCE + 1


@pytest.mark.parametrize(
    "message",
    [
        'Proto constraint validation failed (Route.Match: is required): metadata {\n secret: "hash" }',
        'metadata {\n secret: "hash" }\n: Proto constraint validation failed (Route.Match: is required)',
    ],
)
def test_a_rejection_loses_the_resource_that_it_quotes(message):
    assert "Route.Match: is required" in summary(message) and "hash" not in summary(message)


def test_spellings_are_capped_and_unknown_names_cost_nothing():
    host = "abcdefghij.test"
    certificates = OnDemandCertificates(
        lambda name: xds.Resource(xds.SECRET, name, b"") if name.lower() == host else None
    )
    held = set()
    for length in range(10):
        certificates.ask([host[:length].upper() + host[length:], f"unknown-{length}.test"])
        upsert, remove = certificates.answer()
        held = (held - set(remove)) | {secret.key for secret in upsert}
    certificates.note_change(host)
    assert {secret.key for secret in certificates.refresh()[0]} == held
    assert len(held) == MAX_SPELLINGS


@pytest.mark.parametrize(
    "wishes", [None, "delta", {"transport": "file", "directory": "/etc"}, {"transport": ["ads"], "layout": 7}]
)
def test_odd_node_metadata_gets_the_plain_profile(wishes):
    assert requested_profile(Profile(), {"pygress": wishes}) == Profile()
