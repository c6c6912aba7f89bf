"""`check`, `explain` and `render` on files, and what stands in for a manifest that cannot be loaded."""

import json

import pytest
import yaml
from click.testing import CliRunner

from pygress.cli import main
from tests.support.manifests.builders import ingress, manifest, service
from tests.support.manifests.gateway_api import gateway, listener, route, route_filter, rule

BASE = [gateway(listener("http", 80)), route("open", "app.test", rule("/", "a")), *service("a", 8000)]
GUARDED = """\
apiVersion: gateway.networking.k8s.io/v1beta1
kind: HTTPRoute
metadata:
  name: admin
  annotations:
    nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8
spec:
  parentRefs:
    - name: web
  hostnames:
    - app.test
  rules:
    - matches:
        - path: {value: /admin}
      filters:
      backendRefs:
        - {name: a, port: 80}
"""


@pytest.fixture
def run(tmp_path):
    def invoke(command, *arguments, text="", objects=BASE):
        (tmp_path / "base.yaml").write_text(yaml.safe_dump_all(objects))
        (tmp_path / "own.yaml").write_text(text or "# nothing")
        return CliRunner().invoke(main, [command, *arguments, str(tmp_path)])

    return invoke


def explained(run, url, *arguments, **files):
    return json.loads(run("explain", url, "--format", "json", *arguments, **files).stdout)


def test_explain_follows_a_route_with_the_defaults_of_an_api_server(run):
    assert explained(run, "http://app.test/admin/x", text=GUARDED)["status"] == 403
    told = run("explain", "http://app.test/admin/x", "--client", "10.0.0.1", text=GUARDED).stdout
    assert "HTTPRoute default/admin" in told
    assert "own.yaml:13" in told
    assert "default/a:80" in told


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("port: 80", "port: '80'", 17, "port must be a whole number, not a string"),
        (", port: 80", "", 17, "needs a port"),
        ("backendRefs:", "backendRef:", 16, "is not a known field (did you mean backendRefs?)"),
        ("{value: /admin}", "{value: /admin, type: Prefix}", 14, "must be one of Exact, PathPrefix"),
        ("filters:", "filters: [{type: Lock}]", 15, "must be one of CORS"),
        ("hostnames:", "hostname:", 10, "did you mean hostnames?"),
        ("- app.test", "- App.test", 11, "must be a lower-case host name"),
        ("v1beta1", "v2", 1, "must be gateway.networking.k8s.io/v1"),
        ("  annotations:", "  anotations:", 5, "did you mean annotations?"),
        ("  rules:", "  rules: []\n  rules:", 13, "rules"),
        ("port: 80}", "port: 80", 17, ""),
    ],
)
def test_a_slip_is_shown_at_its_line_and_opens_nothing(run, old, new, line, words):
    text = GUARDED.replace(old, new)
    result = run("check", "--format", "json", text=text)
    errors = [each for each in json.loads(result.stdout)["diagnostics"] if each["severity"] == "error"]
    assert result.exit_code == 1
    assert any(each["line"] in (line, line + (not words)) and words in each["message"] for each in errors), (
        errors
    )
    assert explained(run, "http://app.test/admin", text=text)["status"] == 503


@pytest.mark.parametrize(("old", "new"), [("HTTPRoute", "HttpRoutes"), ("gateway.networking", "networking")])
def test_a_misspelt_kind_is_no_foreign_object(run, old, new):
    assert run("check", text=GUARDED.replace(old, new)).exit_code == 1


def test_an_unreadable_tls_policy_keeps_plain_text_from_its_service(run):
    target = "targetRefs: [{group: '', kind: Service, name: a}]"
    head = "apiVersion: gateway.networking.k8s.io/v1\nkind: BackendTLSPolicy\nmetadata: {name: p}"
    text = f"{head}\nspec:\n  {target}"
    assert explained(run, "http://app.test/", text=text)["status"] == 500


def test_a_route_is_checked_without_its_gateway(run):
    assert "2 routes: 0 accepted" in run("check", text=GUARDED, objects=BASE[1:]).stdout
    assert "2 routes: 2 accepted" in run("check", text=GUARDED).stdout
    assert run("check", text=GUARDED, objects=[]).exit_code == 0
    assert "Gateway default/web does not exist" in run("check", "--complete", text=GUARDED, objects=[]).stdout
    assert run("check", text=GUARDED.replace("10.0.0.0/8", "ten"), objects=[]).exit_code == 1


def test_a_registrys_service_is_a_backend(run):
    registries = [{"type": "dns", "name": "search", "domain": "search.example", "port": 9200}]
    bridge = manifest(
        "McpBridge", "default", None, "networking.higress.io/v1", spec={"registries": registries}
    )
    backend = {"group": "networking.higress.io", "kind": "Service", "name": "search.dns", "port": 9200}
    told = explained(run, "http://app.test/", objects=[BASE[0], bridge, route("r", None, rule("/", backend))])
    assert [share["backend"] for share in told["shares"]] == ["search.dns:9200"]


def test_a_route_beyond_the_limits_is_shut_and_its_neighbour_served(run):
    edits = [{"name": f"x-{number}", "value": "v" * 4096} for number in range(16)]
    matches = [{"path": {"value": f"/large/{number}"}} for number in range(64)]
    large = rule(None, "a", matches=matches, filters=[route_filter("RequestHeaderModifier", set=edits)])
    objects = [*BASE, route("large", "*.test", large)]
    statuses = [
        explained(run, f"http://{host}/large/1", objects=objects)["status"] for host in ("x.test", "app.test")
    ]
    assert statuses == [503, None]


def test_render_has_routes_for_envoy_and_none_for_istio(run):
    assert "app.test" in run("render").stdout
    for_istio = run("render", "--to", "istio", objects=[*BASE, ingress("web", "other.test", "a")])
    assert (for_istio.exit_code, "app.test" in for_istio.stdout) == (0, False)


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ({"whitelist-source-range": "10.0.0.0/8"}, 403),
        ({"block-cidrs": "127.0.0.0/8"}, 403),
        ({"block-user-agents": "robot"}, 403),
        ({"whitelist-source-range": "ten"}, 503),
        ({"server-snippet": "location /admin { deny all; }"}, 503),
        ({"location-snippet": "more_set_headers 'X-A: b';"}, None),
    ],
)
def test_the_controllers_guards_cover_routes(run, settings, status):
    flags = ("--configmap", "default/settings", "-H", "User-Agent: robot")
    objects = [*BASE, manifest("ConfigMap", "settings", data=settings)]
    assert explained(run, "http://app.test/admin", *flags, objects=objects)["status"] == status


def test_a_named_gateway_that_is_absent_is_reported(run):
    assert "--gateway names it, but it does not exist" in run("check", "--gateway", "default/wob").stdout
