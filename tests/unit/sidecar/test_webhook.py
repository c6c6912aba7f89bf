"""`pygress webhook` as a process, which also exercises the review server."""

import base64
import json
from types import SimpleNamespace

import pytest

from pygress.sidecar.conventions import SidecarError
from pygress.sidecar.injection.values import ValuesFile
from tests.support.ports import free_port
from tests.support.sidecar.pods import (
    PYGRESS,
    Issuer,
    apply_patch,
    call,
    inject,
    pod,
    project,
    review,
    running,
    variable,
)
from tests.support.waiting import wait_until

ISSUER = Issuer()
JSON = [("Content-Type", "application/json")]


@pytest.fixture(scope="module")
def webhook(tmp_path_factory):
    folder, port = project(tmp_path_factory.mktemp("tls"), ISSUER.secret()), free_port()
    flags = ["--port", port, "--tls-cert", folder / "tls.crt", "--tls-key", folder / "tls.key"]
    with running([*PYGRESS, "webhook", *flags]) as process:
        wait_until(lambda: call(port, "/healthz", tls=ISSUER.client()).status == 200, "the webhook")
        yield SimpleNamespace(port=port, folder=folder)
        process.terminate()
        assert process.wait(30) == 0


def response(webhook, subject, **options):
    return json.loads(review(webhook.port, subject, ISSUER.client(), **options).body)["response"]


def patched(webhook, subject, **options):
    return apply_patch(subject, json.loads(base64.b64decode(response(webhook, subject, **options)["patch"])))


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_the_reply_repeats_version_and_uid(webhook, version):
    reply = json.loads(review(webhook.port, pod(), ISSUER.client(), "/inject?timeout=10s", version).body)
    assert (reply["apiVersion"], reply["kind"]) == (f"admission.k8s.io/{version}", "AdmissionReview")
    assert reply["response"].items() >= {"uid": "u-1", "allowed": True, "patchType": "JSONPatch"}.items()


def test_unknown_fields_survive_and_a_second_injection_has_no_patch(webhook):
    future = {"futureField": {"big": 2**62, "none": None}}
    subject = pod(spec=future, livenessProbe={"httpGet": {"port": 80, **future}}, **future)
    once = patched(webhook, subject)
    assert once == inject(subject).pod
    assert json.dumps(once).count(json.dumps(future)[1:-1]) == 3
    assert response(webhook, once) == {"uid": "u-1", "allowed": True}


@pytest.mark.parametrize(
    "request_fields", [{"namespace": "kube-system"}, {"operation": "UPDATE"}, {"kind": {"kind": "Job"}}]
)
def test_what_is_skipped_is_allowed_without_a_patch(webhook, request_fields):
    assert response(webhook, pod(), **request_fields) == {"uid": "u-1", "allowed": True}


def test_path_segments_become_variables(webhook):
    injected = patched(webhook, pod(), path="/inject/cluster/east/net/a/zone/b")
    found = [variable(injected, name) for name in ("ISTIO_META_CLUSTER_ID", "ISTIO_META_NETWORK", "ZONE")]
    assert found == ["east", "a", "b"]


@pytest.mark.parametrize(
    ("subject", "path", "message"),
    [
        (None, "/inject", "has no pod"),
        ({"spec": []}, "/inject/", "$.spec"),
        (pod(), "/inject/net", "name/value pairs"),
    ],
)
def test_a_refusal_says_why(webhook, subject, path, message):
    refusal = response(webhook, subject, path=path)
    assert not refusal["allowed"]
    assert message in refusal["status"]["message"]


def nested(depth):
    request = {"uid": "1", "object": {"a": "@"}}
    text = json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
    return text.replace('"@"', "[" * depth + "]" * depth).encode()


@pytest.mark.parametrize(
    ("headers", "body", "status", "message"),
    [
        ([("Content-Type", "text/plain")], b"{}", 415, "application/json"),
        (JSON, b"", 400, "empty"),
        (JSON, b"{", 400, "not an AdmissionReview"),
        (JSON, b'{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}', 400, "request"),
        (JSON, nested(200), 400, "nested"),
        (JSON, nested(100_000), 400, "nested"),
        (JSON, b" " * (6 * 2**20 + 1), 400, "larger than 6 MiB"),
    ],
    ids=["type", "empty", "syntax", "request", "deep", "deeper", "large"],
)
def test_a_malformed_review_is_refused(webhook, headers, body, status, message):
    answer = call(webhook.port, "/inject", "POST", headers=headers, body=body, tls=ISSUER.client())
    assert answer.status == status
    assert message in answer.body.decode()


def test_the_certificate_follows_its_files_and_outlives_a_bad_pair(webhook):
    successor = Issuer()
    try:
        project(webhook.folder, successor.secret())
        assert call(webhook.port, "/healthz", tls=successor.client()).status == 200
        project(webhook.folder, ISSUER.secret() | {"tls.key": successor.secret()["tls.key"]})
        assert call(webhook.port, "/healthz", tls=successor.client()).status == 200
    finally:
        project(webhook.folder, ISSUER.secret())


@pytest.mark.parametrize("broken", ["", "{", "sidecarInjectorWebhook: {sidecar: {mtlsMod: STRICT}}", None])
def test_values_that_stop_loading_keep_their_last_good_state(tmp_path, caplog, broken):
    path = tmp_path / "values.yaml"
    path.write_text("sidecarInjectorWebhook: {policy: disabled}")
    values = ValuesFile(path)
    path.unlink() if broken is None else path.write_text(broken)
    assert [values.current().policy for _ in range(2)] == ["disabled", "disabled"]
    assert caplog.text.count("the previous values stay in use") == 1
    path.write_text("sidecarInjectorWebhook: {policy: enabled}")
    assert values.current().policy == "enabled"


def test_bad_values_are_an_error_at_the_start(tmp_path):
    (tmp_path / "values.yaml").write_text("sidecarInjectorWebhook: {rewriteAppHTTPProbe: sometimes}")
    with pytest.raises(SidecarError, match=r"values\.yaml.*rewriteAppHTTPProbe"):
        ValuesFile(tmp_path / "values.yaml")
