"""How much of ingress-nginx's annotations acts, and that a request shows each one acting."""

import ast
from collections import Counter
from pathlib import Path

from pygress.frontends.annotations.catalog import DECLARED
from pygress.frontends.annotations.declaration import Verdict
from tests.support.cases.loading import load_cases

DOCUMENTED = """
affinity affinity-canary-behavior affinity-mode app-root auth-always-set-cookie auth-cache-duration
auth-cache-key auth-keepalive auth-keepalive-requests auth-keepalive-share-vars auth-keepalive-timeout
auth-method auth-proxy-set-headers auth-realm auth-request-redirect auth-response-headers auth-secret
auth-secret-type auth-signin auth-signin-redirect-param auth-snippet auth-tls-error-page auth-tls-match-cn
auth-tls-pass-certificate-to-upstream auth-tls-secret auth-tls-verify-client auth-tls-verify-depth auth-type
auth-url backend-protocol canary canary-by-cookie canary-by-header canary-by-header-pattern
canary-by-header-value canary-weight canary-weight-total client-body-buffer-size configuration-snippet
connection-proxy-header cors-allow-credentials cors-allow-headers cors-allow-methods cors-allow-origin
cors-expose-headers cors-max-age custom-headers custom-http-errors default-backend denylist-source-range
enable-access-log enable-cors enable-global-auth enable-modsecurity enable-opentelemetry
enable-owasp-core-rules enable-rewrite-log force-ssl-redirect from-to-www-redirect http2-push-preload
limit-burst-multiplier limit-connections limit-rate limit-rate-after limit-rpm limit-rps limit-whitelist
load-balance mirror-host mirror-request-body mirror-target modsecurity-snippet modsecurity-transaction-id
opentelemetry-trust-incoming-span permanent-redirect permanent-redirect-code preserve-trailing-slash
proxy-body-size proxy-buffer-size proxy-buffering proxy-buffers-number proxy-busy-buffers-size
proxy-connect-timeout proxy-cookie-domain proxy-cookie-path proxy-http-version proxy-max-temp-file-size
proxy-next-upstream proxy-next-upstream-timeout proxy-next-upstream-tries proxy-read-timeout
proxy-redirect-from proxy-redirect-to proxy-request-buffering proxy-send-timeout proxy-ssl-ciphers
proxy-ssl-name proxy-ssl-protocols proxy-ssl-secret proxy-ssl-server-name proxy-ssl-verify
proxy-ssl-verify-depth rewrite-target satisfy server-alias server-snippet service-upstream
session-cookie-change-on-failure session-cookie-conditional-samesite-none session-cookie-domain
session-cookie-expires session-cookie-max-age session-cookie-name session-cookie-path
session-cookie-samesite session-cookie-secure ssl-ciphers ssl-passthrough ssl-prefer-server-ciphers
ssl-redirect stream-snippet temporal-redirect temporal-redirect-code upstream-hash-by
upstream-hash-by-subset upstream-hash-by-subset-size upstream-vhost use-regex whitelist-source-range
x-forwarded-prefix
"""
UNDOCUMENTED = """
allowlist-source-range disable-proxy-intercept-errors fastcgi-index fastcgi-params-configmap limit-allowlist
opentelemetry-operation-name relative-redirects use-port-in-redirects
"""
ACTING = (Verdict.SAME, Verdict.DIFFERS)


def test_every_name_is_declared():
    documented, undocumented = set(DOCUMENTED.split()), set(UNDOCUMENTED.split())
    assert (len(documented), len(undocumented - documented)) == (130, 8)
    assert (documented | undocumented) - DECLARED.keys() == set()


def test_most_act_and_few_are_unsupported():
    verdicts = Counter(DECLARED[name][1].verdict for name in DOCUMENTED.split())
    assert sum(verdicts[verdict] for verdict in ACTING) >= 100
    assert verdicts[Verdict.UNSUPPORTED] <= 14


def test_each_declaration_explains_itself():
    for name, (_, option) in DECLARED.items():
        assert option.doc if option.verdict in ACTING else option.note, name


def test_each_acting_annotation_meets_a_request():
    used = {name for case in load_cases() if shows_traffic(case) for name in annotations_of(case)}
    used |= set(marked_as_shown())
    acting = [name for name, (_, option) in DECLARED.items() if option.verdict in ACTING]
    unused = [
        name
        for name in acting
        if not any(other == name or (name.endswith("-") and other.startswith(name)) for other in used)
    ]
    assert unused == [], "add a case with requests, or mark a test with @pytest.mark.shows"


def shows_traffic(case):
    """A case about diagnostics alone, or about shut routes alone, does not count."""
    outcomes = (next(iter(request.values())) for request in case.written.get("requests", ()))
    return any(outcome != 503 for outcome in outcomes)


def annotations_of(case):
    for ingress in case.written.get("ingresses", [case.written]):
        yield from (name.rpartition("/")[2] for name in ingress.get("annotations", ()))


def marked_as_shown():
    """A test with this mark fails unless it sends a request to a host that has the annotation."""
    for path in Path(__file__).parents[2].rglob("test_*.py"):
        source = path.read_text()
        for node in ast.walk(ast.parse(source)) if "mark.shows" in source else ():
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "pytest.mark.shows":
                yield from map(ast.literal_eval, node.args)
