import json

import pytest
import yaml
from click.testing import CliRunner

from pygress.cli import main
from tests.support.sidecar.pods import container, pod, probers

SERVICE = "---\n# kept as it is\napiVersion: v1\nkind: Service\nmetadata: {name: 'web'}   # odd spacing\n"
DEPLOYMENT = """\
# Source: shop/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations: {since: 2024-01-01, at: 12:30, answer: "y", size: "1e3"}
spec:
  template:
    spec:
      containers:
        - name: app
          readinessProbe: &probe
            httpGet: {path: /up, port: 80}
          livenessProbe: *probe
"""


def run(text, *arguments, **options):
    return CliRunner().invoke(
        main, ["inject", *map(str, arguments or ["-"])], text, catch_exceptions=False, **options
    )


@pytest.mark.parametrize(
    ("version", "kind", "path"),
    [
        ("v1", "Pod", ""),
        ("v1", "PodTemplate", "template"),
        ("v1", "ReplicationController", "spec template"),
        *(
            ("apps/v1", kind, "spec template")
            for kind in ("Deployment", "DaemonSet", "ReplicaSet", "StatefulSet")
        ),
        ("batch/v1", "Job", "spec template"),
        ("batch/v1", "CronJob", "spec jobTemplate spec template"),
    ],
)
def test_every_workload_kind_in_a_json_list(version, kind, path):
    workload = pod()
    for key in reversed(path.split()):
        workload = {key: workload}
    listing = {
        "apiVersion": "v1",
        "kind": "List",
        "items": [workload | {"apiVersion": version, "kind": kind}],
    }
    [found] = yaml.safe_load(run(json.dumps(listing, indent="\t")).stdout)["items"]
    for key in path.split():
        found = found[key]
    assert container(found, "istio-proxy")


def test_other_documents_pass_through_and_a_second_run_changes_nothing():
    foreign_job = "---\napiVersion: batch.volcano.sh/v1alpha1\nkind: Job\n---\n"
    output = run(DEPLOYMENT + SERVICE + foreign_job + DEPLOYMENT).stdout
    assert output.startswith("# Source: shop/web.yaml\n")
    assert SERVICE + foreign_job + "# Source" in output
    assert [document["kind"] for document in yaml.safe_load_all(output)] == [
        "Deployment",
        "Service",
        "Job",
        "Deployment",
    ]
    assert run(output).stdout == output


def test_scalars_keep_their_meaning_and_aliases_are_rewritten_apart():
    output = run(DEPLOYMENT).stdout
    assert "answer: 'y'" in output and "size: '1e3'" in output
    deployment = yaml.safe_load(output)
    assert deployment["metadata"]["annotations"].items() >= {"since": "2024-01-01", "at": "12:30"}.items()
    assert [entry["httpGet"]["path"] for entry in probers(deployment["spec"]["template"]).values()] == [
        "/up",
        "/up",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(tmp_path, encoding):
    (tmp_path / "web.yaml").write_text(SERVICE + "---\n" + DEPLOYMENT, encoding, newline="\r\n")
    assert run(None, tmp_path / "web.yaml").stdout == run(SERVICE + "---\n" + DEPLOYMENT).stdout


def test_values_and_istios_variable_apply(tmp_path):
    (tmp_path / "values.yaml").write_text("image: {}\nsidecarInjectorWebhook: {rewriteAppHTTPProbe: false}")
    output = run(
        DEPLOYMENT, "--values", tmp_path / "values.yaml", env={"ENABLE_NATIVE_SIDECARS": "false"}
    ).stdout
    template = yaml.safe_load(output)["spec"]["template"]
    assert template["spec"]["containers"][1]["name"] == "istio-proxy"
    assert not probers(template)


def test_an_unknown_kind_with_a_pod_template_is_reported():
    text = DEPLOYMENT.replace("kind: Deployment", "kind: Rollout")
    result = run(text)
    assert result.stdout == text
    assert "Rollout web: not injected" in result.stderr


def test_a_skipped_workload_is_reported():
    text = yaml.safe_dump(pod(spec={"hostNetwork": True}))
    result = run(text)
    assert result.stdout == text
    assert "Pod web: not injected, because it uses the host's network" in result.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SERVICE + "---\na: b: c\n", "line 7: not valid YAML"),
        (
            SERVICE + "---\napiVersion: apps/v1\nkind: Deployment\n",
            "line 6: Deployment: it has no spec.template",
        ),
        ("[" * 200, "nested more than 100 levels"),
        ("&a [*a]", "aliases nest more than"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "aliases expand",
        ),
        (b"a: \xff", "not UTF-8 text at byte 3"),
    ],
    ids=["syntax", "template", "depth", "cycle", "aliases", "encoding"],
)
def test_bad_input_prints_nothing_but_its_place_and_cause(text, message):
    result = run(text)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("own", "template", "problem"),
    [
        ("annotations", "", "among the Deployment's own annotations"),
        ("", "labels", "among the pod's labels"),
        ("annotations", "annotations", ""),
    ],
)
def test_strict_in_the_wrong_place_is_refused(own, template, problem):
    strict = {"sidecar.pygress.io/mtls-mode": "STRICT", "sidecar.pygress.io/tls-secret": "identity"}
    workload = yaml.safe_load(DEPLOYMENT)
    workload["metadata"] = {own: strict} if own else {}
    workload["spec"]["template"]["metadata"] = {template: strict} if template else {}
    result = run(yaml.safe_dump(workload))
    if problem:
        assert (result.exit_code, result.stdout) == (1, "") and problem in result.stderr
    else:
        assert "--mtls-mode=STRICT" in result.stdout
