import gc
import json
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from pygress.cli import main
from pygress.diagnostics import Code
from pygress.migrate.report import reference
from pygress.migrate.report.causes import CAUSES
from pygress.migrate.report.differences import DIFFERENCES
from tests.support.manifests.builders import ingress, service

FINE = ingress("fine", "fine.test", "web", secret="tls")
TUNED = ingress("tuned", "tuned.test", "web", annotations={"proxy-read-timeout": "soon"})
SHUT = ingress("shut", "shut.test", "web", annotations={"whitelist-source-range": "10.0.0.0/33"})
LOCKED = ingress("locked", "locked.test", "web", annotations={"auth-type": "basic", "auth-secret": "users"})
SECRET = {
    "apiVersion": "v1",
    "kind": "Secret",
    "metadata": {"name": "users"},
    "stringData": {"auth": "a:{PLAIN}b"},
}


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def check(objects, *flags, file="a.yaml"):
        Path(file).write_text(
            objects if isinstance(objects, str) else yaml.dump_all(objects, sort_keys=False)
        )
        return CliRunner().invoke(main, ["check", file, *flags], catch_exceptions=False)

    yield check
    gc.unfreeze()


def summary(result):
    found = json.loads(result.stdout)["summary"]
    return found["same"], found["differs"], found["refused"]


def test_a_line_has_place_object_cause_and_effect(check):
    result = check([SHUT])
    first = result.stdout.splitlines()[0]
    assert result.exit_code == 1
    assert first.startswith("a.yaml:7: error[bad-value] Ingress default/shut: ")
    assert "10.0.0.0/33" in first
    assert first.endswith("its routes answer 503")


def test_json_has_the_documented_members(check):
    [found] = json.loads(check([SHUT], "--format", "json").stdout)["diagnostics"]
    assert "10.0.0.0/33" in found.pop("message")
    assert found == {
        "severity": "error",
        "code": "bad-value",
        "object": "Ingress default/shut",
        "field": "metadata.annotations.nginx.ingress.kubernetes.io/whitelist-source-range",
        "file": "a.yaml",
        "line": 7,
        "effect": "its routes answer 503",
    }


def test_exit_codes(check):
    assert check([FINE, TUNED]).exit_code == 0
    assert check("a: [").exit_code == 1
    assert check([FINE], "--format", "xml").exit_code == 2
    assert check([FINE], "absent.yaml").exit_code == 2


def test_absent_objects_get_one_line_unless_the_input_is_complete(check):
    result = check([FINE, LOCKED])
    assert (result.exit_code, "missing-" in result.stdout) == (0, False)
    assert "assumed to exist: 2 Secrets, 1 Service." in result.stdout
    result = check([FINE, LOCKED], "--complete")
    assert (result.exit_code, "error[missing-secret] Ingress default/locked" in result.stdout) == (1, True)


def test_a_port_that_a_present_service_lacks_is_a_finding(check):
    [web] = service("web")
    web["spec"]["ports"][0]["port"] = 81
    assert "[missing-port]" in check([FINE, web]).stdout


def test_a_static_service_is_assumed_only_without_its_bridge(check):
    routed = ingress("routed", "a.test", "web")
    routed["metadata"]["annotations"] = {"higress.io/destination": "50% old.static\n50% new.dc1.consul"}
    routed["spec"]["rules"][0]["http"]["paths"][0]["backend"] = {
        "resource": {"kind": "McpBridge", "name": "default"}
    }
    bridge = {"apiVersion": "networking.higress.io/v1", "kind": "McpBridge", "metadata": {"name": "default"}}
    assert "assumed to exist: 2 registry services." in check([routed]).stdout
    text = check([routed, bridge]).stdout
    assert "assumed to exist: 1 registry service." in text
    assert "no registry has the service 'old.static'" in text


def test_a_configmap_named_by_a_flag_is_never_assumed(check):
    assert "] ConfigMap ingress/settings: " in check([FINE], "--configmap", "ingress/settings").stdout


def test_the_summary_groups_by_cause_with_remedies(check):
    again = ingress("again", "again.test", "web", annotations={"whitelist-source-range": "x"})
    other = ingress("other", "other.test", "web")
    other["spec"]["ingressClassName"] = "traefik"
    malformed = ingress("malformed", "m.test", "web") | {"spec": {"rules": 1}}
    text = check([FINE, TUNED, SHUT, again, other, malformed]).stdout
    assert text.endswith("5 Ingresses: 1 the same, 1 with differences, 3 refused.\n")
    group = "  bad-value (whitelist-source-range), 2 Ingresses: default/shut, default/again\n"
    assert f"{group}    {CAUSES[Code.BAD_VALUE].remedy}\n" in text
    assert "Not checked: 1 Ingress of other classes." in text


def test_a_trap_that_nginx_has_too_is_shown_but_is_no_difference(check):
    greedy = ingress("greedy", "a.test", "web", path="/.*[a-z]*", annotations={"use-regex": "true"})
    result = check([greedy, ingress("docs", "a.test", "web", path="/docs")], "--format", "json")
    assert "shadowed-path" in {cause["code"] for cause in json.loads(result.stdout)["summary"]["causes"]}
    assert summary(result) == (2, 0, 0)


def test_ingresses_shut_by_the_gateways_settings_are_not_the_same(check):
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}}
    settings["data"] = {"whitelist-source-range": "10.0.0.0/33"}
    result = check([FINE, settings], "--configmap", "default/settings", "--format", "json")
    assert (result.exit_code, summary(result)) == (1, (0, 0, 1))


def test_input_without_ingresses_says_so(check):
    assert check("").stdout.endswith("No Ingress to serve was found.\n")


def test_github_annotations_escape_their_parts(check):
    odd = ingress("odd", "a.test", "web", annotations={"whitelist-source-range": "1%\n::notice::x"})
    lines = check([odd], "--format", "github", file="a,b.yaml").stdout.splitlines()
    [command] = [line for line in lines if line.lstrip().startswith("::")]
    assert command.startswith("::error file=a%2Cb.yaml,line=7,title=bad-value::Ingress default/odd: ")
    assert "1%25" in command


def test_users_text_cannot_steer_a_terminal(check):
    odd = ingress("odd", "a.test", "web", annotations={"x\x1b]0;title\x07": "1"})
    assert all(line.isprintable() for line in check([odd], file="a\r.yaml").stdout.split("\n"))


def test_the_page_escapes_users_text_and_loads_nothing(check):
    markup = "<img src=x>"
    odd = ingress("odd", "a.test", "web", annotations={markup: "1", "whitelist-source-range": markup})
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(check([FINE, TUNED, odd], "--format", "html", file="<img>.yaml").stdout)
    assert not {"img", "script", "link"} & {tag for tag, _ in tags}
    links = {attributes["href"] for _, attributes in tags if "href" in attributes}
    assert links and links <= {f"#{attributes.get('id')}" for _, attributes in tags}
    assert markup in "".join(texts)


def test_the_istio_target_adds_its_findings(check):
    assert "[istio-" not in check([LOCKED, SECRET]).stdout
    assert "[istio-" in check([LOCKED, SECRET], "--target", "istio").stdout


def test_standard_input_is_checked_without_loading_grpc_or_protobuf():
    command = [sys.executable, "-X", "importtime", "-m", "pygress", "check", "-"]
    result = subprocess.run(command, input=yaml.dump(SHUT), capture_output=True, text=True)
    assert (result.returncode, result.stdout[:8]) == (1, "<stdin>:")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "yaml" in imported
    assert not imported & {"grpc", "google.protobuf", "aiohttp"}


def test_every_code_is_documented():
    assert set(CAUSES) == set(Code)
    page = Path(__file__).parents[3] / "docs/diagnostics.md"
    assert page.read_text() == reference.markdown() + "\n", "run: python -m pygress.migrate.report.reference"


@pytest.mark.parametrize("form", ["text", "json", "html"])
def test_general_differences_are_printed_once_and_only_for_the_nginx_dialect(check, form):
    ours = [each | {"spec": each["spec"] | {"ingressClassName": "own"}} for each in (FINE, TUNED)]

    def mentions(*flags):
        return check(ours, "--format", form, *flags).stdout.count("X-Accel-Redirect")

    assert [mentions("--ingress-class", f"own={name}") for name in ("nginx", "standard")] == [1, 0]


def test_the_migration_page_shows_the_general_differences():
    page = " ".join((Path(__file__).parents[3] / "docs/migration.md").read_text().split())
    assert [line for line in DIFFERENCES if line not in page] == []
