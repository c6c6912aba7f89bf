"""What `explain` tells people, beyond the outcome."""

import pytest
import yaml
from click.testing import CliRunner

from pygress.cli import main
from tests.support.cases.loading import SERVICES, Case

CASE = """
alone: true
ingresses:
  - {name: front, host: shop.example, paths: {/: a}}
  - name: api
    host: shop.example
    paths: {/api: b}
    annotations: {allowlist-source-range: 10.0.0.0/8, rewrite-path: /v2, upstream-vhost: inner}
  - {name: writes, host: shop.example, paths: {/api: c}, annotations: {match-method: POST}}
  - {name: broken, host: shop.example, paths: {/broken: c}, annotations: {auth-type: basic}}
"""


@pytest.fixture
def explained(tmp_path):
    manifests = tmp_path / "objects.yaml"
    objects = Case("inline", yaml.safe_load(CASE), "standard").objects(dict.fromkeys(SERVICES, 9000), None)
    manifests.write_text(yaml.dump_all(objects))
    return lambda url, *flags: CliRunner().invoke(main, ["explain", url, str(manifests), *flags])


def test_the_winner_the_losers_the_guards_and_the_backend(explained):
    lines = explained("http://shop.example//api/x?q=1", "--client", "10.1.1.1").output.splitlines()
    told = [tuple(line.split(maxsplit=1)) for line in lines]
    assert ("Path", "/api/x") in told
    assert ("Guard", "a client address in 10.0.0.0/8: met") in told
    assert ("Backend", "default/b:80") in told
    assert ("Sent", "as  /v2/x?q=1, with Host inner") in told
    assert any(label == "From" and "default/api" in text and "objects.yaml:" in text for label, text in told)
    lost = [text for label, text in told if label == "Lost"]
    assert "default/writes" in lost[0] and lost[0].endswith("it needs a method that matches 'POST'")
    assert "default/front" in lost[1] and lost[1].endswith("it fits too, but comes later")


def test_a_refusal_names_its_cause(explained):
    assert "403: the client 127.0.0.1 is not in 10.0.0.0/8" in explained("shop.example/api").output
    assert (
        "503: the route is shut: bad-value: auth-type needs auth-secret"
        in explained("shop.example/broken").output
    )


def test_control_characters_stay_text(explained):
    assert "\x1b" not in explained("shop.example/x?\x1b[31m").output


@pytest.mark.parametrize(
    "arguments", [["http://"], ["ftp://shop.example/"], ["shop.example", "--client", "me"]]
)
def test_a_malformed_request_is_wrong_usage(explained, arguments):
    assert explained(*arguments).exit_code == 2
