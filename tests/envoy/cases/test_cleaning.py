import random

from pygress.model.paths import cleaned, with_plain_punctuation

PIECES = (
    "/",
    "/",
    ".",
    "..",
    "a",
    "%2e",
    "%2F",
    "%25",
    "%",
    "%3f",
    "%00",
    "%0a",
    "%ff",
    "%20",
    ";",
    "\\",
    "+",
)


def test_envoy_cleans_a_path_as_explain_does(lab):
    host, gateway = lab.deploy("""
        paths: {/: a}
        annotations: {custom-headers: shown}
        configmaps: {shown: {x-path: $uri}}
    """)
    chance = random.Random(1)
    for _ in range(400):
        path = "/" + "".join(chance.choices(PIECES, k=chance.randint(1, 6)))
        reply = gateway.request(host, path, method="HEAD")
        assert reply.headers.get("x-path", "") == with_plain_punctuation(cleaned(path) or ""), path
        assert reply.status == (200 if cleaned(path) else 400), path
