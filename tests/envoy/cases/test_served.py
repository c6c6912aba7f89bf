"""Every case, against a real `pygress run`."""

import pytest

from tests.support.cases.comparison import check_explanation, check_verdicts, verdicts
from tests.support.cases.exchanges import check, send
from tests.support.cases.loading import load_cases

CASES = load_cases()
GUARDS = [
    case for case in CASES if case.title.startswith("guards/") and case.dialect == "nginx" and not case.alone
]


def serving(lab, cases, *flags):
    gateway, known = lab.gateway(*flags), lab.trouble()
    gateway.apply(*(obj for case in cases if not case.alone for obj in lab.objects(case)))
    assert lab.trouble() == known
    return gateway


@pytest.fixture(scope="module")
def shared(whole_lab):
    return serving(whole_lab, CASES)


@pytest.fixture(scope="module")
def shared_verdicts(shared):
    return verdicts(shared)


@pytest.fixture(scope="module", params=["scoped", "single"])
def few_hosts(whole_lab, request):
    return serving(whole_lab, GUARDS, "--layout", request.param)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_case(case, shared, shared_verdicts, lab):
    gateway = lab.gateway(*case.flags) if case.alone else shared
    objects = lab.objects(case)
    if case.alone:
        gateway.apply(*objects)
    for exchange, replies in run(case, gateway, lab):
        if not exchange.stands_for:  # tests/unit/cases has `explain` answer for the odd spellings
            check_explanation(gateway, exchange, replies, lab.members)
    told = verdicts(gateway, *case.flags) if case.alone else shared_verdicts
    check_verdicts(gateway, objects, told)


@pytest.mark.parametrize("case", GUARDS, ids=str)
def test_guards_hold_with_a_single_route_table(case, few_hosts, lab):
    """There a route, not a table, catches the odd paths."""
    run(case, few_hosts, lab)


def run(case, gateway, lab):
    ports = lab.ports | {"http": gateway.http_port, "https": gateway.https_port}
    answered = []
    for exchange in case.exchanges(ports):
        lab.auth_calls.clear()
        replies = [send(gateway, exchange) for _ in range(exchange.times)]
        try:
            check(exchange, replies, lab.auth_calls)
        except AssertionError as error:
            error.add_note(f"{exchange}\n{replies[-1]}")
            raise
        answered.append((exchange, replies))
    return answered
