"""Whatever a snippet holds, it is translated or refused, and Envoy accepts the translation."""

import contextlib
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from pygress.frontends.annotations.snippets.compiled import compile_snippet
from pygress.frontends.annotations.snippets.script import DIRECTIVES
from pygress.frontends.annotations.snippets.syntax import Untranslatable
from tests.support.manifests.builders import ingress, service
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway

VALUES = [
    "$host",
    "$1",
    "$9",
    "$v",
    "${v}x",
    "$request_uri",
    "$arg_a",
    "$cookie_c",
    "$http_h",
    "$namespace",
    "$",
]
VALUES += [
    '""',
    '"100%"',
    "'%REQ(x)%'",
    '"a\\"b"',
    "é",
    "/a",
    "/a?b=$1",
    "/?",
    "?",
    "https://x.test/$1",
    "\\\\",
]
REGEXES = [
    "^/a",
    "^/(.*)$",
    "(a|b)",
    "\\.css$",
    '"x{2}"',
    "(?!a)",
    "(",
    "[^/]+",
    "[^-]",
    "é",
    "^",
    "$",
    "(?i)a",
    "\\?",
]
SUBJECTS = [
    "$uri",
    "$host",
    "$args",
    "$arg_a",
    "$cookie_c",
    "$http_h",
    "$request_method",
    "$request_uri",
    "$v",
]
SHAPES = [
    "add_header X-A {value};",
    "add_header X-A {value} always;",
    "more_set_headers -s 404 X-B:{value};",
    "more_set_input_headers X-C:{value};",
    "proxy_set_header X-D {value};",
    "proxy_set_header Host {value};",
    "set $v {value};",
    "expires 1d;",
    "allow 10.0.0.0/8; deny 10.0.0.0/7; allow ::1;",
    "deny all;",
    "return 204;",
    "return 302 {value};",
    "return 200 {value};",
    "rewrite {regex} {value} break;",
    "rewrite {regex} {value} redirect;",
    "rewrite {regex} {value} last;",
    "if ({subject}) {{ {block} }}",
    "if ({subject} != {value}) {{ {block} }}",
    "if ({subject} ~* {regex}) {{ {block} }}",
    "location ~ {regex} {{ {block} }}",
    "location /a {{ {block} }}",
]


def directive(pick, nested=False):
    shape = pick(SHAPES[:16] if nested else SHAPES)
    block = "" if nested else directive(pick, nested=True)
    return shape.format(value=pick(VALUES), regex=pick(REGEXES), subject=pick(SUBJECTS), block=block)


WORDS = st.sampled_from([*sorted(DIRECTIVES), *VALUES, *REGEXES, *SUBJECTS, *";;;;{}()\"'#\n=~", "-s", "301"])


@settings(max_examples=1500, derandomize=True, deadline=None, database=None)
@given(st.lists(WORDS | st.text(max_size=3), max_size=14), st.sampled_from(["", " "]), st.booleans())
def test_any_text_is_translated_or_refused(words, gap, for_host):
    with contextlib.suppress(Untranslatable):
        assert compile_snippet(gap.join(words), for_host).branches


def test_envoy_accepts_every_translation(tmp_path):
    pick = random.Random(1).choice
    objects = []
    for number in range(600):
        text = "set $v 1; " + " ".join(directive(pick) for _ in range(pick([1, 2, 3])))
        annotations = {
            pick(["configuration-snippet", "server-snippet"]): text,
            "use-regex": pick(["true", "false"]),
        }
        objects.append(
            ingress(f"i{number}", f"h{number}.test", "web", path=pick(["/", "/a"]), annotations=annotations)
        )
    with Echo() as backend, Gateway(tmp_path) as gateway:
        gateway.apply(*objects, *service("web", backend.port))
        codes = [found["code"] for found in gateway.diagnostics()]
        statuses = {gateway.request(f"h{number}.test", "//a/x.css?a=1").status for number in range(600)}
        assert set(codes) == {"unsupported-snippet"}
        assert len(codes) < 300
        assert {200, 204, 302, 403, 503} <= statuses <= {200, 204, 302, 400, 403, 404, 503}
        assert "[lua]" not in gateway.log
