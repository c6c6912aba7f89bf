"""The chart's definition of RoutePolicy, its Secrets and its status, on a real API server."""

import pytest

from tests.support.kube.cluster import CHART, ApiError, render_chart
from tests.support.manifests.recipes import named_by, recipe, route_policy
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until


@pytest.fixture(scope="module", autouse=True)
def definition(cluster):
    path = CHART / "crds" / "routepolicies.yaml"
    cluster.kubectl("apply", "-f", path)
    cluster.kubectl("wait", "--for=condition=Established", "-f", path)


def placed(objects, namespace):
    return [obj | {"metadata": obj["metadata"] | {"namespace": namespace}} for obj in objects]


def test_the_schema_takes_every_recipe_and_refuses_a_wrong_value(cluster, namespace):
    for heading in ("Tokens", "Login", "Rate limits", "Health checks"):
        policy = placed(recipe(heading, "https://login.invalid"), namespace)[-1]
        policy["spec"].get("jwt", {}).update(
            jwksUri="https://login.invalid/keys", requireClaims={"a": [True, 1, "b"]}
        )
        cluster.apply(policy)
        assert cluster.get(policy)["spec"] == policy["spec"]
        cluster.delete(policy)
    with pytest.raises(ApiError, match=r"spec\.rateLimit\.by"):
        cluster.apply(route_policy("bad", namespace, rateLimit={"requests": 1, "by": "mood"}))


def test_the_status_says_whether_a_policy_is_in_force(cluster, namespace, tmp_path):
    keys, policy = placed(recipe("API keys"), namespace)
    route = named_by("partners", "api.test", namespace=namespace)
    route["spec"]["ingressClassName"] = "pygress"

    def reaches(reason, status):
        def is_reached():
            stored = cluster.get(policy)
            conditions = {each["type"]: each for each in stored.get("status", {}).get("conditions", ())}
            seen = [
                conditions.get("InForce", {}).get(key) for key in ("status", "reason", "observedGeneration")
            ]
            return seen == [str(reason == "InForce"), reason, stored["metadata"]["generation"]]

        wait_until(is_reached, reason, pause=0.2)
        wait_until(lambda: gateway.request("api.test").status == status, f"the answer {status}")

    flags = "--kubeconfig", cluster.kubeconfig, "--watch-namespace", namespace
    with Echo() as issuer, Gateway(tmp_path, *flags, files=False) as gateway:
        cluster.apply(policy)
        reaches("MissingSecret", 404)
        cluster.apply(keys)
        reaches("NotNamed", 404)
        cluster.apply(route)
        reaches("InForce", 401)
        cluster.apply(policy | {"spec": policy["spec"] | {"jtw": {}}})
        reaches("BadValue", 503)
        cluster.apply(policy | {"spec": {"jwt": {"issuer": f"http://localhost:{issuer.port}"}}})
        reaches("IssuerDown", 503)
        wait_until(lambda: any("permission denied" in each["message"] for each in gateway.diagnostics()))
        assert not issuer.seen  # a tenant's issuer is never on the control plane's loopback


def test_the_chart_tells_the_controller_and_the_companions_of_redis():
    url = "rediss://cache.shop.svc:6379/0"
    objects = render_chart("--set", f"redis.url={url},redis.secret=cache")
    pods = [obj["spec"]["template"]["spec"] for obj in objects if obj["kind"] == "Deployment"]
    containers = {
        each["name"]: each for pod in pods for each in (*pod["containers"], *pod.get("initContainers", ()))
    }
    variables = {each["name"]: each for each in containers["companion"]["env"]}
    assert variables["PYGRESS_REDIS"]["value"] == url
    assert variables["PYGRESS_REDIS_PASSWORD"]["valueFrom"]["secretKeyRef"]["name"] == "cache"
    assert f"--redis={url}" in containers["controller"]["args"]
