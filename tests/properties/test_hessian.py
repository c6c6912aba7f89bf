import contextlib
from decimal import Decimal

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pygress.companion.dubbo import wire
from pygress.companion.dubbo.errors import CallFailed
from pygress.companion.dubbo.hessian_reader import HessianReader
from pygress.companion.dubbo.hessian_writer import encode

quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)
scalars = (
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False) | st.text()
)
values = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=20
)
pieces = st.sampled_from([bytes([tag]) for tag in b"CHMOQUVWXZN`y\x00\x01\x90\x91\x92\xe4"]) | st.binary(
    max_size=3
)


def result(body):
    return wire.result_of(wire.ResponseFrame(2, wire.OK, encode(1) + body))


@quick
@given(values)
def test_what_is_written_is_read_back(value):
    reader = HessianReader(encode(value) + encode(0))
    assert (reader.read(), reader.read()) == (value, 0)


@settings(quick, max_examples=600)
@given(st.lists(pieces, max_size=20).map(b"".join))
def test_any_answer_is_json_or_a_clean_failure(body):
    with contextlib.suppress(CallFailed):
        assert msgspec.json.encode(result(body))


@pytest.mark.parametrize(
    "body",
    [
        b"\x79" * 200 + b"N",
        b"\x79Q\x90",
        b"W\x78" + b"".join(b"\x7a" + (b"Q" + encode(n)) * 2 for n in range(1, 40)) + b"Z",
        b"X" + encode(2**31 - 1),
        b"C" + encode("Type") + encode(2**31 - 1),
        b"C" + encode("Type") + encode(1) + encode("x" * 100_000) + b"W" + b"`N" * 1000 + b"Z",
    ],
    ids=["deep", "holds itself", "doubles forty times", "endless list", "endless class", "long names"],
)
def test_answers_that_would_never_end_are_refused(body):
    with pytest.raises(CallFailed) as failure:
        result(body)
    assert failure.value.status == 502


def test_a_big_integer_is_a_number():
    definition = b"C" + b"".join(map(encode, ("java.math.BigInteger", 2, "mag", "signum")))
    assert result(definition + b"`" + encode([1, -1]) + encode(-1)) == Decimal(-(2**33 - 1))
