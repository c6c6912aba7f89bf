"""`check` and `explain` against real requests, on seeded manifests."""

import os
import ssl

import pytest

from tests.support.authority import Party
from tests.support.cases.comparison import check_explanation, check_verdicts, verdicts
from tests.support.cases.exchanges import send
from tests.support.manifests.servable import Servable
from tests.support.traffic.echo import Echo

SEEDS = range(int(os.environ.get("PYGRESS_TEST_SEEDS", 6)))
REQUESTS = 120


@pytest.fixture(scope="module")
def ports():
    tls = Party("inner").as_server()
    with Echo("a") as a, Echo("b") as b, Echo("inner", tls=tls) as inner:
        yield {backend.name: backend.port for backend in (a, b, inner)}


def members(address):
    return [address.rpartition("/")[2].partition(":")[0]]


def answer(gateway, exchange):
    try:
        return send(gateway, exchange)
    except (ssl.SSLError, ConnectionError):
        return None
    except TimeoutError:
        pytest.fail(f"no answer to {exchange}")


@pytest.mark.parametrize("seed", SEEDS)
def test_explain_foresees_each_answer_and_nothing_called_the_same_is_shut(seed, gateway, flags, ports):
    generator = Servable(seed, ports)
    objects = generator.objects()
    gateway.apply(*objects)
    certain = 0
    for exchange in (generator.exchange() for _ in range(REQUESTS)):
        told = check_explanation(gateway, exchange, [answer(gateway, exchange)], members)
        certain += not told["unknowns"]
    assert certain > REQUESTS * 2 / 3, "to say that nothing is known would be no answer"
    check_verdicts(gateway, objects, verdicts(gateway, *flags))
