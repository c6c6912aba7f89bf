"""Verdicts follow the routes, whoever's the error is."""

import gc
import json

import pytest
import yaml
from click.testing import CliRunner

from pygress.cli import main
from tests.support.manifests.builders import ingress, manifest, service
from tests.support.manifests.gateway_api import gateway, listener, route, rule

BROKEN = {"allowlist-source-range": "10.0.0.0/33"}
PASSWORD = {"auth-type": "basic", "auth-secret": "absent"}
CANARY = {"canary": "true", "canary-weight": "10"}
SETTINGS = ("--configmap", "default/settings")
WEB = gateway(listener("http", 80))


def made(name, path="/", annotations=None, host="a.test", second=1, **spec):
    one = ingress(name, host, "web" if host == "a.test" else "other", path=path, annotations=annotations)
    one["metadata"]["creationTimestamp"] = f"2024-01-01T00:00:{second:02}Z"
    return one | {"spec": one["spec"] | spec}


def plugin(url="file:///absent.wasm", **spec):
    return manifest(
        "WasmPlugin", "guard", "default", "extensions.higress.io/v1alpha1", spec={"url": url, **spec}
    )


def settings(**data):
    return manifest("ConfigMap", "settings", data={key.replace("_", "-"): text for key, text in data.items()})


@pytest.fixture
def report(tmp_path):
    def run(*objects, flags=()):
        (tmp_path / "all.yaml").write_text(yaml.dump_all([*objects, *service("web", 9000)]))
        result = CliRunner().invoke(
            main, ["check", str(tmp_path), "--format", "json", *flags], catch_exceptions=False
        )
        return json.loads(result.stdout)

    yield run
    gc.unfreeze()


def blamed(report):
    """Of each object that is not the same, the objects at fault."""
    return {
        each["object"].rpartition("/")[2]: sorted(
            {cause["object"].rpartition("/")[2] for cause in each["causes"]}
        )
        for each in report["verdicts"]
        if each["verdict"] != "same"
    }


@pytest.mark.parametrize(
    ("culprit", "bystander"),
    [
        (made("bad", "/x", {"auth-tls-secret": "a/b/c"}, second=0), made("fine", "/y")),
        (made("bad", "/x", {"auth-tls-secret": "a/b/c"}, second=0), made("fine", "/y", PASSWORD)),
        (made("bad", "/x", BROKEN, second=0), made("fine", "/x", CANARY)),
        (
            made("bad", "/x", BROKEN, second=0),
            made("fine", "/x", {"canary": "true", "canary-by-header": "x"}),
        ),
        (made("bad", "/x", BROKEN, second=0), made("fine", "/x")),
        (made("bad", "/", BROKEN, second=0), made("fine", "/x", CANARY)),
        (made("bad", "/x/.*[a-z]*", BROKEN | {"use-regex": "true"}, second=0), made("fine", "/x/y")),
    ],
    ids=["host", "host and an absent Secret", "canary", "canary by header", "rival", "orphan", "shadowed"],
)
def test_an_ingress_whose_requests_another_shuts_is_refused(report, culprit, bystander):
    found = report(culprit, bystander, made("elsewhere", host="b.test"))
    assert blamed(found).keys() == {"bad", "fine"}
    (cause,) = (each for each in found["verdicts"][1]["causes"] if each["code"] == "shut-by-another")
    assert cause["message"].startswith("requests for a.test get 503 because of Ingress default/bad: ")
    assert cause["remedy"].startswith("Mend Ingress default/bad. ")


@pytest.mark.parametrize("path", ["/", "/x/y", "/y"])
def test_a_neighbour_that_keeps_its_paths_is_the_same(report, path):
    assert blamed(report(made("bad", "/x", BROKEN), made("fine", path))) == {"bad": ["bad"]}


def test_a_shut_host_takes_nothing_from_a_wildcard_that_it_borrows_from(report):
    own = {"ingressClassName": "pygress"}
    found = report(made("bad", "/x", BROKEN, **own), made("wide", "/x", host="*.test", **own))
    assert blamed(found) == {"bad": ["bad"]}


def test_what_only_an_absent_secret_shuts_is_assumed_to_work(report):
    objects = made("locked", "/", PASSWORD, second=0), made("canary", "/", CANARY)
    assert blamed(report(*objects)) == {}
    assert blamed(report(*objects, flags=["--complete"])) == {"locked": ["locked"], "canary": ["locked"]}


def test_a_broken_global_list_refuses_an_ingress_that_also_lacks_a_secret(report):
    found = report(made("locked", "/", PASSWORD), settings(whitelist_source_range="ten"), flags=SETTINGS)
    assert blamed(found) == {"locked": ["settings"]}


@pytest.mark.parametrize(
    ("broken", "refused"),
    [
        (plugin(), {"main", "canary", "other", "wide"}),
        (plugin(matchRules=[{"ingress": ["default/main"]}]), {"main", "canary"}),
        (plugin(matchRules=[{"domain": ["b.test"]}]), {"other"}),
        (plugin(matchRules=[{"domain": ["x.wide.test"]}]), {"wide"}),
        (plugin(matchRules=[{"service": ["web.default.svc.cluster.local:81"]}]), set()),
        (plugin(failStrategy="FAIL_OPEN"), set()),
        (plugin("https://modules.test/own.wasm"), set()),
    ],
)
def test_a_broken_plugin_refuses_what_it_covers(report, broken, refused):
    others = made("canary", "/", CANARY), made("other", host="b.test"), made("wide", host="*.wide.test")
    assert blamed(report(made("main", second=0), *others, broken)) == {name: ["guard"] for name in refused}


def test_routes_get_verdicts_and_are_counted_apart(report):
    found = report(
        WEB,
        made("old", host="held.test"),
        route("fine", "a.test", rule("/", "web")),
        route("held", "held.test", rule("/", "web")),
        route("bad", "b.test", rule("/x", "web"), annotations=BROKEN, created=1),
        route("hidden", "b.test", rule("/x", "web"), created=2),
        route("foreign", "a.test", rule("/", "web"), parent="theirs"),
    )
    assert blamed(found) == {"bad": ["bad"], "hidden": ["bad"], "held": ["held"]}
    assert found["summary"]["routes"] == {"same": 1, "differs": 1, "refused": 2}
    assert [found["summary"][verdict] for verdict in ("same", "differs", "refused")] == [1, 0, 0]


def test_a_route_is_refused_with_its_listener(report):
    secure = gateway(listener("https", 443, "HTTPS", None, "absent"))
    objects = secure, route("fine", "a.test", rule("/", "web"))
    assert blamed(report(*objects)) == {}
    assert blamed(report(*objects, flags=["--complete"])) == {"fine": ["web"]}


@pytest.mark.parametrize(
    ("flags", "differs"),
    [((), True), (("--ingress-class", "higress"), False), (SETTINGS, False)],
    ids=["beside nginx", "alone", "allowed"],
)
def test_headers_with_underscores_are_declared_for_class_higress(report, flags, differs):
    picky = made("picky", "/", {"higress.io/exact-match-header-x_env": "a"}, ingressClassName="higress")
    found = report(picky, settings(enable_underscores_in_headers="true"), flags=flags)
    assert any("underscores" in line for line in found["general_differences"])
    assert any("'x_env' is dropped" in each["message"] for each in found["diagnostics"]) == differs
    assert found["summary"]["differs"] == differs
