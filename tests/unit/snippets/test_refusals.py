import pytest

from pygress.frontends.annotations.snippets.compiled import auth_call_headers, compile_snippet
from pygress.frontends.annotations.snippets.syntax import MAX_BYTES, Untranslatable

FORKS = "".join(f"if ($http_x{n}) {{ set $v{n} 1; }}\n" for n in range(7))
DOUBLING = "set $a $host$host;" + "set $a $a$a;" * 40


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("expires 1h;\nproxy_pass http://x;", "line 2: the directive 'proxy_pass'"),
        ("add_header X 1", "add_header does not end in ';'"),
        ('add_header X "1;', "a quote or an escape is not finished"),
        ("if ($host) { return 403;", "the block is not closed"),
        ("}", "unexpected '}'"),
        ("location / {" * 2000, "nested more than 4 deep"),
        ("expires 1h;" * 501, "more than 500 directives"),
        ("#" * (MAX_BYTES + 1), "longer than"),
        (FORKS, "more than 64 ways"),
        (DOUBLING, "grows too long"),
        ("add_header X $upstream_addr;", "'\\$upstream_addr'"),
        ('add_header X "a\\nInjected: b";', "control characters"),
        ("proxy_set_header X-Envoy-Retry-On 5xx;", "the gateway itself manages"),
        ("set $proxy_upstream_name other;", "cannot set"),
        ("if (-f $request_filename) { return 404; }", "not a variable"),
        ("if ($http_x ~ (.*)) { return 302 /$1; }", "not on the path"),
        ("if ($arg_x ~ ^$) { return 403; }", "absent argument"),
        ("if ($host) { deny all; }", "not allowed inside an if"),
        ("if ($host = a) { if ($host = b) { return 403; } }", "not allowed inside an if"),
        ("rewrite ^/(.*) /a/$1;", "run the snippet again"),
        ("deny 10.0.0.0/33;", "not an address range"),
        ("return 200 $host;", "variable in its text"),
        ("location @fallback { return 404; }", "not an exact path"),
    ],
)
def test_the_refusal_names_its_cause(text, cause):
    with pytest.raises(Untranslatable, match=cause):
        compile_snippet(text, for_host=False)


def test_a_server_snippet_cannot_change_the_path():
    with pytest.raises(Untranslatable, match="can only redirect"):
        compile_snippet("rewrite ^/a /b break;", for_host=True)


def test_an_auth_snippet_only_sets_headers():
    assert auth_call_headers("proxy_set_header X-A b;") == (("x-a", ("b",)),)
    with pytest.raises(Untranslatable, match="'return'"):
        auth_call_headers("return 200;")


def test_a_stray_credential_is_not_repeated():
    with pytest.raises(Untranslatable) as refusal:
        compile_snippet("proxy_set_header Authorization Bearer; S3cr3t-Token;", for_host=False)
    assert "S3cr3t" not in str(refusal.value)
