import base64
import json
import re
import runpy
import typing
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner
from msgspec import structs

from pygress.app.istio import render
from pygress.app.settings import IstioSettings
from pygress.cli import main
from pygress.diagnostics import Effect, Ref
from pygress.engine.stages import listed
from pygress.frontends.ingress import destinations
from pygress.model.backends import Backend, ServiceAddress
from pygress.model.routes import Action, Destination, Respond
from pygress.model.settings import GatewaySettings
from pygress.objects.higress import DiscoveredService, Instance, discovered_ref
from pygress.outputs.istio import filters, names, odd_paths, shared, support, wrapping
from pygress.outputs.istio.stages import IstioOutput
from pygress.outputs.istio.target import Target
from tests.support.authority import Authority
from tests.support.cases.loading import SERVICES, load_cases
from tests.support.istio.input import Input
from tests.support.istio.rules import check
from tests.support.manifests.builders import ingress, service, tls_secret
from tests.support.registries.routes import routed_to

FRIENDS = {"allowlist-source-range": "10.0.0.0/8"}
BASIC = {"auth-type": "basic", "auth-secret": "users"}
HASH = "{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="
USERS = {
    "apiVersion": "v1",
    "kind": "Secret",
    "metadata": {"name": "users"},
    "stringData": {"auth": f"ada:{HASH}"},
}
# The HTTP filters that we use and that Istio's build of Envoy has. It lacks body_size_limit, for one.
IN_ISTIOS_PROXY = {"bandwidth_limit", "buffer", "fault", "header_to_metadata", "local_ratelimit"}
IN_ISTIOS_PROXY |= {"grpc_json_transcoder", "header_mutation", "lua", "rbac", "router", "stateful_session"}


def is_for_odd_paths(route):
    return route["name"] == "pygress.dot_segments" or route["match"] == [odd_paths.ODD]


class Result:
    def __init__(self, *objects, show_secrets=True, target=None, **options):
        engine = Input(*service("web", 8000), *objects, **options).engine
        self.text, self.diagnostics = render(IstioSettings(target or Target()), engine.model, show_secrets)
        self.manifests = list(yaml.load_all(self.text, yaml.CSafeLoader))
        for manifest in self.manifests:
            if manifest["kind"] != "Secret":
                check(manifest)

    def specs(self, kind):
        return [manifest["spec"] for manifest in self.manifests if manifest["kind"] == kind]

    def routes(self, host):
        (spec,) = (spec for spec in self.specs("VirtualService") if spec["hosts"][0] == host)
        return [route for route in spec["http"] if not is_for_odd_paths(route)]

    def servers(self, protocol):
        return [
            s for spec in self.specs("Gateway") for s in spec["servers"] if s["port"]["protocol"] == protocol
        ]

    def findings(self):
        return [(found.code, found.effect) for found in self.diagnostics]


@pytest.fixture
def certificate(tmp_path):
    def make(name, host, namespace):
        secret = tls_secret(name, *Authority(tmp_path).issue(name, host))
        secret["metadata"]["namespace"] = namespace
        return secret

    return make


@pytest.mark.parametrize("kind", typing.get_args(Action), ids=lambda k: k.__name__)
def test_every_action_has_an_answer(kind):
    answer = support.ANSWERS[kind]
    assert answer.note or answer.level is not support.Support.UNSUPPORTED


def test_every_gateway_wide_setting_has_an_answer():
    assert set(shared.SETTINGS) == set(structs.asdict(GatewaySettings()))


def test_the_table_in_the_docs_is_current():
    script = runpy.run_path(str(Path(__file__).parents[3] / "scripts" / "istio_table.py"))
    assert script["PAGE"].read_text() == script["page"](), "run scripts/istio_table.py"


def test_all_the_cases_give_objects_that_istio_and_its_proxy_take(tmp_path):
    ports = {name: 8000 + index for index, name in enumerate(SERVICES)}
    authority = Authority(tmp_path)
    objects = [obj for case in load_cases() if not case.alone for obj in case.objects(ports, authority)]
    target = Target(copies_secrets=True, companion_socket="/run/companion.sock")
    output = IstioOutput(Input(*objects).engine.model, target)
    output.runner.settle()
    assert [found for found in listed(output.diagnostics) if found.code == "internal-error"] == []
    installed = {each["name"] for each in filters.http_filters()} | {"envoy.filters.http.fault"}
    for obj in output.objects():
        check(obj.manifest("istio-system"))
        assert obj.encode("istio-system")
        text = json.dumps(obj.spec)
        assert set(re.findall(r"envoy\.extensions\.filters\.http\.(\w+)", text)) <= IN_ISTIOS_PROXY
        assert all(
            name.startswith(("outbound|", "pygress-companion"))
            for name in re.findall(r'"cluster": "(.*?)"', text)
        )
        for patch in obj.spec.get("configPatches", ()):
            assert patch["patch"].get("value", {}).get("typed_per_filter_config", {}).keys() <= installed


def test_what_istio_has_words_for_is_in_the_virtual_service():
    rules = {"upstream-vhost": "inner.test", "proxy-next-upstream": "off"}
    main_ingress = ingress("web", "a.test", "web", path="/app", annotations=rules)
    main_ingress["metadata"]["annotations"]["higress.io/timeout"] = "7"
    canary = ingress(
        "next", "a.test", "next", path="/app", annotations={"canary": "true", "canary-weight": "30"}
    )
    route = Result(main_ingress, canary, *service("next", 8001)).routes("a.test")[0]
    (match,) = route["match"]
    taken = [
        path for path in ("/app", "/app/x", "//app", "/apple") if re.fullmatch(match["uri"]["regex"], path)
    ]
    assert taken == ["/app", "/app/x", "//app"]
    assert {each["destination"]["host"].split(".")[0]: each["weight"] for each in route["route"]} == {
        "web": 70,
        "next": 30,
    }
    assert (route["rewrite"], route["timeout"], route["retries"]) == (
        {"authority": "inner.test"},
        "7s",
        {"attempts": 0},
    )


def test_a_guarded_route_is_shut_without_its_patch_and_an_older_patch_misses_it():
    def route(annotations):
        return Result(ingress("web", "a.test", "web", annotations=annotations)).routes("a.test")[0]

    plain, guarded = route({}), route(FRIENDS)
    assert "fault" not in plain and guarded["fault"]["abort"] == {
        "httpStatus": 503,
        "percentage": {"value": 100},
    }
    narrower = route({"allowlist-source-range": "10.1.0.0/16"})
    assert len({plain["name"], guarded["name"], narrower["name"]}) == 3


def test_a_policy_without_an_answer_shuts_its_route(monkeypatch):
    monkeypatch.setattr(
        support, "ANSWERS", {k: v for k, v in support.ANSWERS.items() if k.__name__ != "Cors"}
    )
    result = Result(ingress("web", "a.test", "web", annotations={"enable-cors": "true"}))
    assert {route["directResponse"]["status"] for route in result.routes("a.test")} == {503}
    assert result.findings() == [("istio-unsupported", Effect.ROUTE_DENIED)]


def test_a_fault_shuts_one_host_only(monkeypatch):
    wrap = wrapping.wrap
    monkeypatch.setattr(
        wrapping, "wrap", lambda r, *rest: 1 / 0 if "bad" in str(r.origin.ref) else wrap(r, *rest)
    )
    result = Result(ingress("bad", "a.test", "web"), ingress("good", "b.test", "web"))
    assert (
        result.routes("a.test")[0]["directResponse"]["status"] == 503
        and "route" in result.routes("b.test")[0]
    )
    assert result.findings() == [("internal-error", Effect.HOST_DENIED)]


def test_passwords_need_the_companion_and_are_redacted():
    objects = (USERS, ingress("web", "a.test", "web", annotations=BASIC))
    shut = Result(*objects)
    assert shut.findings() == [("istio-unsupported", Effect.ROUTE_DENIED)]
    assert HASH not in shut.text and all("route" not in route for route in shut.routes("a.test"))
    target = Target(companion_socket="/run/companion.sock")
    shown, hidden = (Result(*objects, target=target, show_secrets=show) for show in (True, False))
    assert HASH in shown.text and shown.findings() == []
    assert HASH not in hidden.text and "--show-secrets" in hidden.diagnostics[0].message


def test_a_secret_is_used_in_place_reported_or_copied(certificate):
    def result(namespace, **details):
        secure = ingress("web", "a.test", "web", secret="tls", namespace=namespace)
        return Result(certificate("tls", "a.test", namespace), secure, **details)

    assert result("istio-system").servers("HTTPS")[0]["tls"] == {"mode": "SIMPLE", "credentialName": "tls"}
    unreachable = result("default")
    assert unreachable.servers("HTTPS") == [] and unreachable.findings() == [
        ("istio-secret", Effect.NOT_SERVED)
    ]
    assert unreachable.diagnostics[0].ref == Ref("Ingress", "default", "web")
    copied = result("default", target=Target(copies_secrets=True))
    copy = copied.manifests[0]
    assert copy["metadata"]["name"] == copied.servers("HTTPS")[0]["tls"]["credentialName"] != "tls"
    assert b"PRIVATE KEY" in base64.b64decode(copy["data"]["tls.key"])
    assert "tls.key" not in result("default", target=Target(copies_secrets=True), show_secrets=False).text


def test_an_unreachable_backend_authority_shuts_the_route(tmp_path):
    trust = USERS | {"stringData": {"ca.crt": Authority(tmp_path).certificate.read_text()}}
    rules = {"backend-protocol": "HTTPS", "proxy-ssl-secret": "default/users", "proxy-ssl-verify": "on"}
    result = Result(trust, ingress("web", "a.test", "web", annotations=rules))
    assert result.findings() == [("istio-secret", Effect.ROUTE_DENIED)] and not result.specs(
        "DestinationRule"
    )


def test_a_name_that_could_resolve_to_loopback_is_declared():
    external = service("far")[0] | {"spec": {"type": "ExternalName", "externalName": "far.test"}}
    result = Result(external, ingress("web", "a.test", "far"), may_use_loopback=lambda ref: False)
    assert result.findings() == [("istio-differs", Effect.DIFFERS)]


def test_passthrough_with_an_address_list_is_not_relayed():
    def relayed(annotations):
        rules = {"ssl-passthrough": "true"} | annotations
        return Result(ingress("web", "a.test", "web", annotations=rules), ssl_passthrough=True).servers("TLS")

    assert relayed({}) and not relayed(FRIENDS)


def test_unknown_names_are_claimed_only_for_a_default_backend():
    def hosts(*objects):
        return [spec["hosts"] for spec in Result(*objects).specs("VirtualService")]

    assert hosts(ingress("web", "a.test", "web")) == [["a.test", "a.test."]]
    assert hosts(ingress("web", "", "web")) == [["*"]]


def test_relayed_ports_and_gateway_wide_settings():
    def config_map(name, data):
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}

    maps = {
        "tcp_services": {"5432": "default/web:80"},
        "udp_services": {"53": "default/web:80"},
        "config_map": {"use-gzip": "true"},
    }
    refs = {name: Ref("ConfigMap", "default", name.replace("_", "-")) for name in maps}
    result = Result(*(config_map(refs[name].name, data) for name, data in maps.items()), **refs)
    assert [server["port"]["number"] for server in result.servers("TCP")] == [5432]
    assert sorted(found.effect.name for found in result.diagnostics) == ["IGNORED", "NOT_SERVED"]


def test_a_regex_that_is_too_long_for_istiod_goes_into_the_patch():
    path = f"/({'|'.join(['x' * 60 + str(n) for n in range(20)])})"
    long = ingress("web", "a.test", "web", path=path, annotations={"use-regex": "true"})
    long["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = "ImplementationSpecific"
    result = Result(long)
    assert "fault" in result.routes("a.test")[0] and path in json.dumps(result.specs("EnvoyFilter"))


def test_names_are_labels_and_never_collide():
    hosts = ["a.b-c.test", "a-b.c.test", "*.c.test", "any.c.test", "x" * 63 + ".one", "x" * 63 + ".two", "*"]
    labels = {names.label(host) for host in hosts}
    assert len(labels) == len(hosts) and all(
        names.is_dns_name(label) and len(label) <= 63 for label in labels
    )


def test_edits_end_where_a_cold_build_does(certificate):
    wildcard = [certificate("tls", "*.a.test", "default"), ingress("wild", "*.a.test", "web", secret="tls")]
    hashed = ingress("x", "x.a.test", "web", annotations={"upstream-hash-by": "$host"})
    target, live, held, present = Target(copies_secrets=True), Input(), {}, []
    output = IstioOutput(live.engine.model, target)
    for added, removed in [
        ([hashed], []),
        (wildcard, []),
        (service("web", 1), []),
        ([], wildcard[:1]),
        ([], [hashed]),
    ]:
        live.apply(*added, remove=removed)
        output.runner.settle()
        held |= output.changes.take()
        present = [obj for obj in present if obj not in removed] + added
        cold = IstioOutput(Input(*present).engine.model, target)
        cold.runner.settle()
        assert {key: obj for key, obj in held.items() if obj} == cold.changes.take()
        assert (listed(output.diagnostics), set(output.copies())) == (
            listed(cold.diagnostics),
            set(cold.copies()),
        )


@pytest.mark.parametrize("flag", ["--istio-selector=app", "--istio-namespace=A_b", "--istio-https-port=80"])
def test_a_bad_flag_is_named(flag):
    result = CliRunner().invoke(main, ["render", "-", "--to", "istio", flag], input="")
    assert result.exit_code == 2 and flag.partition("=")[0] in result.output


def test_the_commands():
    text = yaml.dump_all([USERS, *service("web", 8000), ingress("web", "a.test", "web", annotations=BASIC)])
    runner = CliRunner()
    assert runner.invoke(main, ["check", "-"], input=text).exit_code == 0
    checked = runner.invoke(main, ["check", "-", "--target", "istio"], input=text)
    assert checked.exit_code == 1 and "--istio-companion-socket" in checked.output
    for declared in ("`TRACE` is forwarded", "Gateways and their routes", "Automatic certificates"):
        assert declared in checked.output
    flags = ["--istio-namespace", "edge", "--istio-selector", "app=gw,tier=y", "--istio-http-port", "8080"]
    printed = runner.invoke(main, ["render", "-", "--to", "istio", *flags], input=text).stdout
    (gateway,) = (manifest for manifest in yaml.safe_load_all(printed) if manifest["kind"] == "Gateway")
    assert (gateway["metadata"]["namespace"], gateway["spec"]["servers"][0]["port"]["number"]) == (
        "edge",
        8080,
    )
    assert gateway["spec"]["selector"] == {"app": "gw", "tier": "y"} and "tier: 'y'" in printed


@pytest.mark.parametrize("target", ["istio", "envoy"])
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("rules:", "rules: ["),
        ("kind: Ingress", "kind: Ingres"),
        ("rules:", "rule:"),
        ("host: b.test", "host: b..test"),
        ("spec:", "spec: 1\nspec:"),
    ],
)
def test_render_prints_nothing_if_a_file_cannot_be_loaded(target, right, wrong, tmp_path):
    (tmp_path / "good.yaml").write_text(yaml.dump_all([*service("web", 1), ingress("a", "a.test", "web")]))
    (tmp_path / "typo.yaml").write_text(yaml.dump(ingress("b", "b.test", "web")).replace(right, wrong))
    result = CliRunner().invoke(main, ["render", str(tmp_path), "--to", target])
    assert (result.exit_code, result.stdout) == (1, "") and "typo.yaml:" in result.stderr


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("host:", "hots:", "hots"),
        ("paths:", "path:", "paths?"),
        ("pygress", "pygres", "no Ingress"),
    ],
)
def test_render_prints_nothing_that_would_prune_a_live_host(right, wrong, complaint):
    web = ingress("b", "b.test", "web")
    web["spec"]["ingressClassName"] = "pygress"
    text = yaml.dump(web).replace(right, wrong)
    result = CliRunner().invoke(main, ["render", "-", "--to", "istio", "--ingress-class=pygress"], input=text)
    assert (result.exit_code, result.stdout) == (1, "") and complaint in result.stderr


def test_a_registry_service_is_a_service_entry_that_follows_its_instances():
    def discover(*instances):
        for host in hosts:
            ref = discovered_ref(host)
            live.engine.apply({ref: DiscoveredService(ref, instances, 8080)})
        live.engine.settle()
        output.runner.settle()
        return list(output.changes.take().values())

    hosts = ["cart.default-group.public.nacos", "providers:shop.cart:1.0.0:.zookeeper"]
    objects = [ingress(f"web{index}", f"{index}.test", "web") for index in range(2)]
    for obj, host in zip(objects, hosts, strict=True):
        obj["metadata"]["annotations"]["higress.io/destination"] = host
        obj["spec"]["rules"][0]["http"]["paths"][0]["backend"] = {
            "resource": {"kind": "McpBridge", "name": "default"}
        }
    live = Input(*objects)
    output = IstioOutput(live.engine.model, Target())
    first = discover(Instance("10.0.0.1", 81))
    entries = {obj.spec["hosts"][0] for obj in first if obj.kind.name == "ServiceEntry"}
    routed = {obj.spec["http"][-1]["route"][0]["destination"]["host"] for obj in first if "http" in obj.spec}
    assert entries == routed and hosts[0] in entries
    changed = discover(Instance("10.0.0.1", 81), Instance("10.0.0.2", 82, 3))
    assert [obj.kind.name for obj in changed] == ["ServiceEntry"] * 2
    for obj in changed:
        check(obj.manifest("istio-system"))
        assert obj.spec["endpoints"][1] == {"address": "10.0.0.2", "ports": {"http-8080": 82}, "weight": 3}


def plugin(**spec):
    return {
        "apiVersion": "extensions.higress.io/v1alpha1",
        "kind": "WasmPlugin",
        "metadata": {"name": "check"},
        "spec": {"url": "oci://registry.test/check:1", **spec},
    }


def test_a_plugin_is_sent_as_both_kinds_and_printed_as_one():
    everywhere = plugin(defaultConfig={"key": "hunter2"}, phase="AUTHN", priority=7)
    output = IstioOutput(Input(everywhere).engine.model, Target())
    output.runner.settle()
    old, new = (
        {obj.kind.name: obj for obj in output.objects()}[kind] for kind in ("WasmPlugin", "TrafficExtension")
    )
    assert old.spec["pluginConfig"] == new.spec["wasm"]["pluginConfig"] == {"key": "hunter2"}
    assert (new.spec["phase"], new.spec["priority"]) == ("AUTHN", 7)
    assert b"hunter2" in old.encode("edge") and b"hunter2" in new.encode("edge")
    printed = Result(everywhere, show_secrets=False)
    assert (
        printed.specs("WasmPlugin")
        and not printed.specs("TrafficExtension")
        and "hunter2" not in printed.text
    )


@pytest.mark.parametrize(
    "scope", [{"ingress": ["default/a"]}, {"domain": ["a.*"]}, {"service": ["web.default.svc.cluster.local"]}]
)
@pytest.mark.parametrize("strategy", ["FAIL_CLOSE", "FAIL_OPEN"])
def test_a_narrow_rule_shuts_what_it_covers_unless_the_plugin_fails_open(scope, strategy):
    narrow = plugin(
        defaultConfigDisable=True, matchRules=[scope | {"config": {"x": 1}}], failStrategy=strategy
    )
    result = Result(
        narrow, ingress("a", "a.test", "web"), ingress("b", "b.test", "other"), *service("other", 1)
    )
    assert ("route" in result.routes("a.test")[0]) == (strategy == "FAIL_OPEN")
    assert "route" in result.routes("b.test")[0] and not result.specs("WasmPlugin")
    assert Ref("WasmPlugin", "default", "check") in {found.ref for found in result.diagnostics}


@pytest.mark.parametrize(("depth", "is_sent"), [(25, True), (26, False)])
def test_a_configuration_too_deep_for_protobuf_shuts_what_it_guards(depth, is_sent):
    nested = json.loads('{"a":' * depth + "1" + "}" * depth)
    output = IstioOutput(
        Input(plugin(defaultConfig=nested), ingress("a", "a.test", "web")).engine.model, Target()
    )
    output.runner.settle()
    sent = {obj.kind.name: obj for obj in output.objects() if obj.encode("edge")}
    assert ("TrafficExtension" in sent) == ("route" in sent["VirtualService"].spec["http"][-1]) == is_sent


@pytest.mark.parametrize(
    "details",
    [
        {"defaultConfig": {"key": "hunter2"}},
        {"vmConfig": {"env": [{"name": "KEY", "value": "hunter2"}]}},
        {"url": "https://ada:hunter2@modules.test/check.wasm"},
        {"url": "https://modules.test/check.wasm?signature=hunter2"},
    ],
)
@pytest.mark.parametrize("strategy", ["FAIL_CLOSE", "FAIL_OPEN"])
def test_routes_are_not_printed_open_beside_a_redacted_guard(details, strategy):
    objects = plugin(failStrategy=strategy, **details), ingress("web", "a.test", "web")
    shown, hidden = (Result(*objects, show_secrets=show) for show in (True, False))
    assert "hunter2" in shown.text and "route" in shown.routes("a.test")[0]
    assert "hunter2" not in hidden.text
    assert ("route" in hidden.routes("a.test")[0]) == (strategy == "FAIL_OPEN")


def test_a_plugin_without_secrets_is_printed_whole():
    pinned = plugin(url="oci://modules.test/check@sha256:" + "a" * 64)
    shown, hidden = (Result(pinned, ingress("web", "a.test", "web"), show_secrets=s) for s in (True, False))
    assert hidden.text == shown.text and hidden.specs("WasmPlugin") and not hidden.diagnostics


def test_an_ingress_cannot_hide_a_real_host_from_the_rest_of_the_gateway():
    result = Result(routed_to("api.partner.test:443", **{"backend-protocol": "HTTPS"}))
    (entry,), (rule,) = result.specs("ServiceEntry"), result.specs("DestinationRule")
    assert entry["hosts"] == [rule["host"]] and rule["host"].endswith(".pygress.internal")


@pytest.mark.parametrize(
    "source",
    [
        {"url": "ftp://modules.test/check.wasm"},
        {"url": "oci://check:latest"},
        {"url": "https://modules.test/100%.wasm"},
        {"url": "http://modules.test/check.wasm"},
        {"sha256": "abc"},
    ],
)
def test_a_guarding_plugin_with_a_bad_source_shuts_its_routes(source):
    result = Result(plugin(**source), ingress("web", "a.test", "web"))
    assert not result.specs("WasmPlugin") and "route" not in result.routes("a.test")[0]
    assert Ref("WasmPlugin", "default", "check") in {found.ref for found in result.diagnostics}


def test_a_plugins_source_is_spelt_as_istio_wants_it():
    (spec,) = Result(plugin(url="registry.test:5000/check:1", sha256="A" * 64)).specs("WasmPlugin")
    assert (spec["url"], spec["sha256"]) == ("oci://registry.test:5000/check:1", "a" * 64)


def test_a_hosts_minimum_version_is_never_above_its_maximum(certificate):
    settings = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "settings"},
        "data": {"ssl-protocols": "TLSv1.2"},
    }
    web = ingress("web", "a.test", "web", secret="tls", annotations={"tls-min-protocol-version": "TLSv1.3"})
    objects = (settings, certificate("tls", "a.test", "default"), web)
    result = Result(
        *objects, target=Target(copies_secrets=True), config_map=Ref("ConfigMap", "default", "settings")
    )
    tls = result.servers("HTTPS")[0]["tls"]
    assert (tls["minProtocolVersion"], tls["maxProtocolVersion"]) == ("TLSV1_3", "TLSV1_3")


def test_behind_a_trusted_proxy_its_header_tells_the_scheme_on_either_port(certificate):
    data = {"use-forwarded-headers": "true"}
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": data}
    objects = (
        settings,
        certificate("tls", "a.test", "default"),
        ingress("web", "a.test", "web", secret="tls"),
    )
    result = Result(
        *objects, target=Target(copies_secrets=True), config_map=Ref("ConfigMap", "default", "settings")
    )
    redirect, *forwards = (route["match"][0] for route in result.routes("a.test"))
    assert redirect == {"uri": {"prefix": "/"}, "headers": {"x-forwarded-proto": {"exact": "http"}}}
    assert [match["port"] for match in forwards] == [80, 443]


def with_shares(monkeypatch, second):
    first = Destination(Backend(ServiceAddress("default", "web", 80)), 3, host_rewrite="inner")
    monkeypatch.setattr(destinations, "destinations_of", lambda *_: (first, Destination(second)))
    return Result(ingress("web", "a.test", "web"))


def test_a_share_that_answers_by_itself_shuts_its_route(monkeypatch):
    result = with_shares(monkeypatch, Respond(500))
    assert {route["directResponse"]["status"] for route in result.routes("a.test")} == {503}
    assert result.findings() == [("istio-unsupported", Effect.ROUTE_DENIED)]


def test_a_share_with_its_own_host_waits_for_the_patch_that_sets_it(monkeypatch):
    result = with_shares(monkeypatch, Backend(ServiceAddress("default", "other", 80)))
    assert all("fault" in route for route in result.routes("a.test") if "route" in route)
    assert "host_rewrite_literal: inner" in result.text


@pytest.mark.parametrize(
    ("path", "exempt"),
    [
        ("/.well-known/acme-challenge/.+", True),
        ("/.well-known/acme-challenge/t|/admin", False),
        ("/a.+", False),
    ],
)
def test_only_a_pattern_for_challenges_alone_skips_the_client_check(path, exempt, tmp_path):
    pem = Authority(tmp_path).issue("ca", "ca.test")[0].read_text()
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "ca"}, "stringData": {"ca.crt": pem}}
    web = ingress("web", "a.test", "web", annotations={"auth-tls-secret": "ca", "use-regex": "true"})
    web["spec"]["rules"][0]["http"]["paths"][0] |= {"path": path, "pathType": "ImplementationSpecific"}
    served = next(route for route in Result(secret, web).routes("a.test") if "route" in route)
    assert ("gateways" not in served["match"][0]) == exempt  # a checked route is bound to its own server
