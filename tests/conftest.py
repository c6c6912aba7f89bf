import pytest

from tests.support.traffic import coverage

pytest.register_assert_rewrite("tests.support.cases")


def pytest_configure(config):
    config.addinivalue_line("markers", "shows(*annotations): requests through Envoy show these at work")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    coverage.met.clear()
    result = yield
    claimed = {name for mark in item.iter_markers("shows") for name in mark.args}
    if unmet := claimed - coverage.met:
        pytest.fail(f"no request went to a host whose Ingress has {sorted(unmet)}")
    return result
