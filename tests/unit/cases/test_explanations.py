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
  - {name: gaps, host: gaps.example, paths: {/absent: absent, /port: "a:81", /empty: empty}}
  - name: legacy
    class: nginx
    host: "*.old.example"
    paths: {"/v(1|2)/(?!private)(.*)": a}
    annotations:
      use-regex: true
      auth-url: http://127.0.0.1:9000/
      server-snippet: "location ~* \\\\.php$ { return 403; }"
  - name: beta
    class: nginx
    host: "*.old.example"
    paths: {"/v(1|2)/(?!private)(.*)": b}
    annotations: {use-regex: true, canary: true, canary-by-cookie: be.ta}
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


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/absent", "Service default/absent is not in the input"),
        ("/port", "Service default/a has no port '81'"),
        ("/empty", "Service default/empty has no ready endpoint for port 80"),
    ],
)
def test_a_backend_that_cannot_be_reached_is_503_with_its_cause(explained, path, cause):
    told = explained(f"gaps.example{path}").output
    assert told.endswith(f"Answer   503: {cause}\n")
    assert "Sent as" not in told


def test_paths_and_cookies_are_shown_as_they_were_written(explained):
    told = explained("a.old.example/v1/x", "-H", "Cookie: be.ta=always", "-H", "cookie: other=1").output
    assert "Route    regex /v(1|2)/(?!private)(.*), in any case, with the cookie be.ta=always\n" in told
    assert "Backend  default/b:80\n" in told
    assert "it needs a host more than one label below the wildcard" in told
    assert "its lookahead excludes the path" in explained("a.old.example/v1/private").output
    assert "Route    regex \\.php$, in any case\n" in explained("a.old.example/x.php").output


def test_what_cannot_be_known_is_listed_with_its_statuses(explained):
    assert explained("a.old.example/v1/x").output.endswith(
        "Unknown  whether the request has the consent of 127.0.0.1; the answer may be 401 or 403 or 500\n"
    )


def test_control_characters_stay_text(explained):
    assert "\x1b" not in explained("shop.example/x?\x1b[31m").output


@pytest.mark.parametrize(
    "arguments", [["http://"], ["ftp://shop.example/"], ["shop.example", "--client", "me"]]
)
def test_a_malformed_request_is_wrong_usage(explained, arguments):
    assert explained(*arguments).exit_code == 2
