"""`render` prints what tests/recorded holds."""

import difflib

import pytest

from tests.support.recorded.record import path_of, recording
from tests.support.recorded.rendering import EXAMPLES, TARGETS


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("example", EXAMPLES)
def test_output_is_as_recorded(example, target):
    recorded, printed = path_of(example, target).read_text(), recording(example, target)
    changes = difflib.unified_diff(recorded.splitlines(True), printed.splitlines(True), "recorded", "now")
    if difference := "".join(changes):
        pytest.fail(f"If this change is meant, run `make record`:\n{difference}", pytrace=False)
