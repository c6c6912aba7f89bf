"""Every policy gets an answer from both outputs and from `explain`. A new one needs only an example here."""

import importlib
import json
import pkgutil

import pytest

from pygress import model
from pygress.admin.plain import plain, tagged
from pygress.diagnostics import Ref
from pygress.engine.model import Model
from pygress.explain import Explanation, Knowledge, RequestSpec
from pygress.explain.guards import checks
from pygress.explain.outcome import acted
from pygress.explain.request import Seen
from pygress.model import guards, policies, rpc, rule_filters
from pygress.model.backends import Backend, Endpoint, FixedAddress, ServiceAddress
from pygress.model.credentials import BEARER, Rejection
from pygress.model.headers import ForwardedChain, HeaderEdit, HeaderEdits, Operation
from pygress.model.matching import EVERYTHING
from pygress.model.policy import Phase, Policy
from pygress.model.quotas import Allowance, Caller, Quota, Quotas
from pygress.model.routes import Destination, Forward, Origin, Respond, Route
from pygress.model.screening import Consent, Screening
from pygress.model.settings import GatewaySettings
from pygress.model.text import Sensitive
from pygress.model.tls import Authority
from pygress.model.transforms import Change, StatusPages, Step, Transformation
from pygress.outputs.envoy.bodies import body_rule
from pygress.outputs.envoy.routes import draft_route, envoy_routes
from pygress.outputs.istio import support

for module in pkgutil.walk_packages(model.__path__, "pygress.model."):
    importlib.import_module(module.name)

WEB, OTHER = (Backend(ServiceAddress("shop", name, 80)) for name in ("web", "other"))
RATE = guards.Rate(5, 1, 5)
PASSWORDS = guards.Passwords("staff", (("ada", Sensitive(b"hunter2")),))
EXAMPLES = [
    guards.Authentication((PASSWORDS, guards.AuthService(OTHER, ("login",), ("/",)))),
    guards.IpAccess(("10.0.0.0/8",)),
    guards.SharedRateLimit("all", RATE),
    guards.ClientRateLimit("each", (RATE,)),
    guards.BodyLimit(10),
    guards.ClientCheck(Authority(Ref("Secret", "shop", "ca"), b"")),
    Quotas((Quota("each", Caller.ADDRESS, (Allowance(5, 1, Sensitive(b"hunter2")),)),)),
    HeaderEdits((HeaderEdit(Operation.SET, "x-a", ("b",)),)),
    ForwardedChain(),
    Screening(
        (Consent(guards.AuthService(OTHER, ("sso",), ("/",)), added=(("x-key", Sensitive(b"hunter2")),)),)
    ),
    Transformation(late=(Step(Change.SET, BEARER, Sensitive(b"hunter2")),)),
    StatusPages((("4xx", Rejection(200)),)),
    policies.Captures("/(.*)"),
    policies.PathRewrite(("/new",)),
    policies.HostRewrite(("inner",)),
    policies.Timeouts(3),
    policies.Retry(2),
    policies.Cors(("*",), "GET", "", "", False, 5, False),
    policies.Hashing(("key",)),
    policies.Affinity("route", "/"),
    policies.McpSession(("id",)),
    policies.Mirror(OTHER),
    policies.ErrorPages((404,), OTHER, ()),
    policies.ResponseRewrites((policies.Replacement(policies.ResponsePart.LOCATION, ("a",), ("b",)),)),
    policies.RequestBuffering(10),
    policies.SizedBody(),
    policies.Bandwidth(10),
    policies.Telemetry(access_log=False),
    rule_filters.CrossOrigin(("*",)),
    rule_filters.ExternalAuthorization(OTHER),
    rule_filters.HeaderAffinity("x-session"),
    rule_filters.Mirrors((policies.Mirror(OTHER),)),
    rpc.DubboCall(rpc.DubboMethod("Shop", "1", "", "buy"), (Endpoint("10.0.0.1", 20880),), 3),
    rpc.GrpcTranscoding(b"", ("Shop",)),
]


def kinds(base=Policy):
    return [kind for child in base.__subclasses__() for kind in (child, *kinds(child))]


def route(*own):
    return Route(Origin(None), (EVERYTHING,), Forward((Destination(WEB),)), own)


def for_envoy(shown):
    return list(envoy_routes(draft_route(shown, GatewaySettings))), body_rule(shown)


def checked(shown):
    return [check.description for _, check in checks(shown, Seen(RequestSpec("https://a.test/")))]


@pytest.mark.parametrize("kind", kinds(), ids=lambda kind: kind.__name__)
def test_both_outputs_and_explain_answer_for_every_policy(kind):
    (policy,) = (example for example in EXAMPLES if type(example) is kind)
    assert isinstance(policy.phase, Phase)

    # Captures show only where another policy uses a group.
    assert (for_envoy(route(policy)) != for_envoy(route())) == (kind is not policies.Captures)

    answer = support.ANSWERS[kind]
    assert answer.note or answer.level is not support.Support.UNSUPPORTED
    if policy.is_guard:
        assert not support.may_serve_unpatched(route(policy))
        assert checked(route(policy)) == [policy.describe()]

    assert policy.describe()
    assert "hunter2" not in policy.describe() + json.dumps(tagged(policy))
    assert (OTHER in route(policy).backends()) == (repr(OTHER) in repr(policy))


def test_explain_checks_in_the_order_of_the_proxy():
    assert checked(route(*EXAMPLES[:6])) == [policy.describe() for policy in reversed(EXAMPLES[:6])]


def test_the_admin_api_keeps_the_keys_that_it_released():
    auth = tagged(guards.Authentication((PASSWORDS,)))
    released = {"passwords": plain(PASSWORDS), "service": None, "any_suffices": False, "addresses": None}
    assert released.items() <= auth.items()
    assert plain(Destination(WEB))["backend"]["address"] == "shop/web:80"


@pytest.mark.parametrize(
    "answers", [[Respond(418)], [Respond(500, "text")], [Respond(500), Respond(503)]], ids=repr
)
def test_a_share_cannot_ask_for_an_answer_that_envoy_would_not_give(answers):
    with pytest.raises(ValueError, match="shares can answer only"):
        Forward((Destination(WEB), *map(Destination, answers)))


def test_an_address_list_cannot_hide_among_checks_that_must_all_pass():
    with pytest.raises(ValueError, match="policy of its own"):
        guards.Authentication((guards.IpAccess(()), PASSWORDS))


def test_explain_shows_each_shares_answer_and_host():
    fixed = Backend(FixedAddress("inner", (Endpoint("10.0.0.1", 80),)))
    shares = (Destination(fixed, 3, host_rewrite="inner"), Destination(Respond(500)))
    shared = Route(Origin(None), (EVERYTHING,), Forward(shares))
    seen = Seen(RequestSpec("http://a.test/"))
    told = acted(Explanation("a.test", "/"), shared, seen, Model(), Knowledge())
    assert [(share.percent, share.status) for share in told.shares] == [(75, None), (25, 500)]
    assert told.forwarded_host == "inner"
