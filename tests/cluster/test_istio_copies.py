"""The chart as a config source of istiod, and copies of certificates made with the rights that it grants."""

import base64

from tests.support.istio.mcp_client import McpClient
from tests.support.kube.cluster import render_chart
from tests.support.manifests.builders import ingress, tls_secret
from tests.support.ports import free_port
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until


def test_the_charts_defaults_keep_the_source_available_and_private(cluster, namespace):
    def controllers(*values):
        chart = render_chart(
            "--set-string", "controller.extraArgs={--mcp-port,15051}", *values, namespace=namespace
        )
        return {o["kind"]: o for o in chart if o["metadata"]["name"].endswith(("-controller", "-mcp"))}

    objects = controllers()
    workload, policy = objects["Deployment"]["spec"], cluster.apply(objects["NetworkPolicy"])["spec"]
    assert workload["replicas"] == 2 and objects["PodDisruptionBudget"]["spec"]["maxUnavailable"] == 1
    labels = workload["template"]["metadata"]["labels"]
    assert (labels["sidecar.istio.io/inject"], labels["istio.io/dataplane-mode"]) == ("false", "none")
    guarded, others = policy["ingress"]
    assert guarded["ports"][0]["port"] == 15051 and guarded["from"] and "from" not in others
    named = {port["name"] for port in workload["template"]["spec"]["containers"][0]["ports"]}
    assert named <= {port["port"] for port in others["ports"]}
    assert "NetworkPolicy" not in controllers("--set", "networkPolicy.guardMcp=false")


def test_copies_are_made_renewed_and_deleted(cluster, namespace, tmp_path):
    edge, port = cluster.new_namespace("edge"), free_port()
    flags = [f"--mcp-port={port}", f"--istio-namespace={edge}", "--istio-copy-secrets"]
    values = [
        "--set",
        f"controller.extraArgs={{{','.join(flags)}}}",
        "--set",
        f"watchNamespaces={{{namespace}}}",
    ]
    chart = render_chart(*values, release=namespace, namespace=namespace)
    for_istio = [obj for obj in chart if obj["metadata"]["name"].endswith(("-mcp", "-copies"))]
    assert [obj["kind"] for obj in for_istio].count("Service") == 1
    rights = [obj for obj in chart if obj["kind"].endswith(("Role", "RoleBinding", "ServiceAccount"))]
    cluster.apply(*(obj for obj in rights if obj not in for_istio))
    (account,) = next(obj for obj in for_istio if obj["kind"] == "RoleBinding")["subjects"]

    def issue():
        chain, key = cluster.authority.issue("copied", "a.test")
        secret = tls_secret("tls", chain, key)
        cluster.apply(secret | {"metadata": {"name": "tls", "namespace": namespace}})
        return chain.read_bytes()

    def held():
        items = cluster.get(f"/api/v1/namespaces/{edge}/secrets")["items"]
        return sorted(base64.b64decode(item["data"]["tls.crt"]) for item in items)

    def complaints():
        return [found["message"] for found in server.diagnostics() if found["code"] == "istio-secret"]

    stranger = {"metadata": {"name": "tls", "namespace": edge}, "stringData": {"tls.crt": "~"}}
    secure = ingress("web", "a.test", "web", secret="tls", namespace=namespace)
    cluster.apply({"apiVersion": "v1", "kind": "Secret"} | stranger, secure)
    first = issue()
    flags += ["--kubeconfig", cluster.kubeconfig_for(namespace, account["name"])]
    flags += ["--watch-namespace", namespace, "--watch-ingress-without-class"]
    try:
        with Gateway(tmp_path, *flags, command="serve", files=False) as server, McpClient(port):
            assert "403" in wait_until(complaints, "the missing rights to be reported")[0]
            cluster.apply(*for_istio)
            wait_until(lambda: held() == [first, b"~"] and not complaints(), "the copy")
            second = issue()
            wait_until(lambda: held() == [second, b"~"], "the renewal")
            cluster.delete(secure)
            wait_until(lambda: held() == [b"~"], "the copy to go")
    finally:
        cluster.delete(*rights)
