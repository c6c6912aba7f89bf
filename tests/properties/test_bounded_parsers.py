"""Whatever they are given, our parsers refuse it cleanly or accept it, and keep within their limits."""

import contextlib
import random
import ssl

import pytest
from google.api import annotations_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from pygress.diagnostics import Code, Effect, Ref
from pygress.frontends.annotations.catalog import DECLARED
from pygress.frontends.higress.plugins.binary import unfitness
from pygress.frontends.ingress import size
from pygress.frontends.resolve.certificates import read_certificate
from pygress.frontends.resolve.patterns import MAX_LOOKAHEADS, covering_match, path_pattern
from pygress.model import regex
from pygress.model.gateway import ingress_host
from pygress.model.routes import Forward
from pygress.objects.core import Secret
from pygress.proto.transcoding import transcodable
from pygress.sources.files.parsing import MAX_ALIAS_CHARACTERS, parse
from pygress.sources.files.text import Unreadable
from tests.support.authority import Party
from tests.support.extensions.wasm import SKELETON
from tests.support.manifests.builders import ingress, secret, service
from tests.support.manifests.generated import AWKWARD, Generator, build, read, samples_of
from tests.support.odd_certificates import ODDITIES, odd_pair

REGEX_PIECES = (
    *"/ab()[]^-|*+?.$\\",
    "[^",
    "\\\\",
    "(?!",
    "(?:",
    "(?i)",
    "{2}",
    "\\Q",
    "\\E",
    "\\d",
    "[:alpha:]",
    "é",
)


def damaged(original, count):
    choose = random.Random(0)
    for _ in range(count):
        data = bytearray(original)
        for _ in range(choose.randint(1, 3)):
            at = choose.randrange(len(data))
            data[at : at + choose.randint(0, 2)] = choose.choice((b"\xff" * 5, choose.randbytes(1), b""))
        yield bytes(data)


def test_a_path_that_is_accepted_stays_valid_in_every_form_that_envoy_is_given():
    choose, accepted = random.Random(0), 0
    for _ in range(4000):
        text = "/" + "".join(choose.choices(REGEX_PIECES, k=choose.randint(1, 8)))
        try:
            pattern = path_pattern(text, ignore_case=True)
        except ValueError:
            assert covering_match(text, True).path.value
            continue
        accepted += 1
        for form in (pattern.whole, *pattern.excluded):
            assert regex.group_count(regex.with_query(form)) == regex.group_count(f"^(?:{form})$"), text
    assert accepted > 500


@pytest.mark.parametrize("members", [r"\\-", "-a", "]a", "a-", r"a\]", "^", "+--"])
def test_a_negated_class_loses_only_the_question_mark(members):
    for character in map(chr, range(33, 127)):
        expected = regex.captured(f"[^{members}]", character) is not None and character != "?"
        assert (regex.captured(regex.with_query(f"[^{members}]"), character) is not None) == expected


@pytest.mark.parametrize(
    ("path", "problem"),
    [
        ("/" + "(?!a)" * (MAX_LOOKAHEADS + 1), "lookaheads"),
        ("/" + "a?/" * 250 + "(?!a)", "not the usual"),
        ("/" + r"\pL" * (regex.MAX_UNICODE_CLASSES + 1), "Unicode classes"),
        (r"/\pL{1000}", "far too complex"),
        ("/" + "[" * 8000, "not an RE2 regex"),
    ],
    ids=["lookaheads", "a late lookahead", "classes", "a huge program", "brackets"],
)
def test_a_costly_regex_is_refused(path, problem):
    with pytest.raises(ValueError, match=problem):
        path_pattern(path, ignore_case=True)


def test_an_annotation_is_parsed_or_refused():
    generator = Generator(0)
    for kind in dict.fromkeys(option.kind for _, option in DECLARED.values()):
        texts = [generator.spoiled(generator.choice(samples_of(kind))) for _ in range(20)]
        for text in (*texts, *(piece * 3000 for piece in generator.sample(AWKWARD[:-2], 3))):
            with contextlib.suppress(ValueError):
                kind.parse(text)


def test_aliases_cannot_grow_a_large_file_without_end():
    anchor = f"a: &a [{'[],' * 100_000}]\n"
    with pytest.raises(Unreadable, match="aliases add more than"):
        parse(f"{anchor}b: [{'*a,' * (MAX_ALIAS_CHARACTERS // len(anchor) + 1)}]")


def test_a_damaged_password_file_never_leaves_its_route_open():
    site = ingress("web", "a.test", "a", annotations={"auth-type": "basic", "auth-secret": "users"})
    engine, _ = build(map(read, [site, *service("a", 80)]))
    for data in damaged(b"ann:$2y$05$" + b"a" * 53 + b"\nbob:$6$rounds=5000$salt$hash\n", 150):
        users = read(secret("users", {"auth": data}))
        engine.apply({users.ref: users})
        engine.settle()
        assert Code.INTERNAL_ERROR not in {found.code for found in engine.diagnostics()}
        for route in engine.model.hosts.values[ingress_host("a.test")].routes:
            assert not isinstance(route.action, Forward) or any(policy.is_guard for policy in route.policies)


def test_a_damaged_module_gets_a_verdict():
    assert unfitness(SKELETON) == ""
    assert len({unfitness(code) for code in damaged(SKELETON, 2000)}) == 3


def test_a_damaged_descriptor_set_is_read_or_refused():
    messages = [{"name": "Cart", "field": [{"name": "id", "number": 1, "type": "TYPE_STRING", "label": 1}]}]
    methods = [{"name": "Get", "input_type": ".shop.Cart", "output_type": ".shop.Cart"}]
    file = {"name": "a.proto", "package": "shop", "message_type": messages}
    files = FileDescriptorSet(file=[file | {"service": [{"name": "Carts", "method": methods}]}])
    files.file[0].service[0].method[0].options.Extensions[annotations_pb2.http].get = "/carts/{id=*}"
    assert transcodable(files.SerializeToString(), ("shop.Carts",), False)
    for data in damaged(files.SerializeToString(), 500):
        with contextlib.suppress(ValueError):
            transcodable(data, ("shop.Carts",), False)


def tls_secret_of(pair):
    return Secret(Ref("Secret", "default", "tls"), {key: text.encode() for key, text in pair.items()})


@pytest.mark.parametrize("oddity", ODDITIES)
def test_a_certificate_that_envoy_would_refuse_is_refused(oddity):
    with pytest.raises(ValueError, match=r"^has "):
        read_certificate(tls_secret_of(odd_pair(oddity, "own.test")))


def test_a_damaged_certificate_is_read_or_refused():
    party = Party("own.test")
    for der in damaged(party.der, 500):
        with contextlib.suppress(ValueError):
            read_certificate(tls_secret_of(party.pair | {"tls.crt": ssl.DER_cert_to_PEM_cert(der)}))


def large(paths, hosts=("a.test",), **annotations):
    built = ingress("web", "a.test", "a", annotations=annotations)
    [rule] = built["spec"]["rules"]
    own = [rule["http"]["paths"][0] | {"path": path} for path in paths]
    built["spec"]["rules"] = [{"host": host, "http": {"paths": own}} for host in hosts]
    return built


def numbered(pattern, count):
    return [pattern.format(number) for number in range(count)]


TOO_LARGE = {
    "paths for one host": large(numbered("/app/{}", size.MAX_PATHS_OF_HOST + 1)),
    "routes": large(numbered("/app/{}", 100), ("a.test", *numbered("*.w{}.test", 4))),
    "aliases": large(numbered("/app/{}", 300), **{"server-alias": ",".join(numbered("a{}.test", 100))}),
    "regex paths": large(numbered("/app/{}" + "a?" * 500, 70)),
    "settings": large(numbered("/app/{}", 500), **{"auth-type": "basic", "auth-secret": "users"}),
    "annotations": large(
        ["/app"], **dict.fromkeys(numbered("example.test/{}", size.MAX_ANNOTATIONS + 1), "")
    ),
}


@pytest.mark.parametrize("limit", TOO_LARGE)
def test_an_ingress_beyond_a_limit_is_shut_in_a_few_routes(limit):
    users = secret("users", {"auth": "\n".join(numbered("user{}:{{PLAIN}}password", 2000))})
    engine, _ = build(map(read, [TOO_LARGE[limit], users, *service("a", 80)]))
    [found] = [each for each in engine.diagnostics() if each.effect is Effect.HOST_DENIED]
    assert limit in found.message
    routes = engine.model.hosts.values[ingress_host("a.test")].routes
    assert 0 < len(routes) < 4 and not any(isinstance(route.action, Forward) for route in routes)
