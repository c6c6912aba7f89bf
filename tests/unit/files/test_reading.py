import io
import json
import os
import threading

import pytest
import yaml

from pygress.diagnostics import Code, Position, Ref
from pygress.sources.files import FileSource, text
from pygress.sources.store import Store

WEB = Ref("Ingress", "default", "web")
HEAD = "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: web\n"
INGRESS = HEAD + "  annotations:\n    note: café\nspec:\n  rules:\n    - host: a.test\n"
SERVICE = "apiVersion: v1\nkind: Service\nmetadata: {name: %s}\n"
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n"
DOCUMENT = yaml.safe_load(INGRESS)


def load(*paths):
    store = Store()
    source = FileSource(store, paths)
    source.load()
    return store, source


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "a.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(tmp_path)

    return read


FORMS = {
    "crlf": INGRESS.replace("\n", "\r\n"),
    "cr": INGRESS.replace("\n", "\r"),
    "bom": "\ufeff" + INGRESS,
    "joined files with boms": "\ufeff" + SERVICE % "x" + "\ufeff---\n\ufeff" + INGRESS,
    **{name: INGRESS.encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")},
    "markers": "%YAML 1.1\n--- # first\n" + INGRESS + "...\n---\n---\n# nothing\n",
    "helm": "---\n# Source: a/b.yaml\nkind: Deployment\nspec: {a: 1, a: 2}\n---\n" + INGRESS,
    "flow": "--- " + yaml.dump(DOCUMENT, default_flow_style=True),
    "json": json.dumps(DOCUMENT, indent="\t"),
    "json array": json.dumps([DOCUMENT]),
    "json stream": json.dumps({"kind": "Pod", "note": "\N{ROCKET}"}) + "\n" + json.dumps(DOCUMENT),
    "list": yaml.dump({"apiVersion": "v1", "kind": "List", "items": [{"kind": "Pod"}, DOCUMENT]}),
    "api list": json.dumps(
        {
            "apiVersion": "networking.k8s.io/v1",
            "kind": "IngressList",
            "items": [{key: DOCUMENT[key] for key in ("metadata", "spec")}],
        }
    ),
    "anchors": HEAD + "  labels: &a {note: café}\n  annotations: *a\nspec: {rules: [host: a.test]}",
    "merge": HEAD + "  labels: &a {note: x}\n  annotations: {note: café, <<: [*a]}\n"
    "spec: {<<: {rules: [host: a.test]}}",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_object(read, form):
    store, source = read(FORMS[form])
    assert store.problems() == []
    assert (store.get(WEB).annotations, store.get(WEB).rules[0].host) == ({"note": "café"}, "a.test")
    assert source.locate(WEB, ("spec", "rules", 0, "host")).line


@pytest.mark.parametrize(
    "written", ["true", "True", "on", "no", "20", "010", "1.10", "1e3", "-0", "0x1F", "1:30", "2024-01-02"]
)
def test_an_unquoted_annotation_keeps_its_text(read, written):
    store, _ = read(f"{HEAD}  annotations:\n    a: {written}\n")
    assert store.get(WEB).annotations == {"a": written}


def test_free_form_specs_keep_their_types(read):
    store, _ = read(
        "apiVersion: extensions.higress.io/v1alpha1\nkind: WasmPlugin\nmetadata: {name: 1.10}\n"
        "spec: {a: True, b: 1.50, c: 7, d: '7', e: !!str 7, f: ~, g: off}"
    )
    expected = {"a": True, "b": 1.5, "c": 7, "d": "7", "e": "7", "f": None, "g": False}
    assert store.get(Ref("WasmPlugin", "default", "1.10")).spec == expected


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
NESTED_ALIASES = f"a: &a {'[' * 40}{']' * 40}\nb: {'[' * 40}*a{']' * 40}\n"
BROKEN = {
    "syntax": (HEAD + " spec: 1\n", "invalid YAML", 5),
    "tab": (HEAD + "\tspec: 1\n", "a tab is used", 5),
    "template value": (HEAD + "  namespace: {{ .Release.Namespace }}\n", "not rendered", 5),
    "template line": ("{{- if .Values.on }}\n" + HEAD, "not rendered", 1),
    "duplicate key": (HEAD + "spec: {}\nspec: {}\n", "'spec' is a duplicate key", 6),
    "duplicate json key": (json.dumps(DOCUMENT)[:-1] + ',\n"spec": {}}', "'spec' is a duplicate key", 2),
    "no separator": (INGRESS + "apiVersion: apps/v1\nkind: Deployment\n", "`---` missing", 10),
    "alias bomb": (BOMB, "aliases expand", None),
    "alias cycle": ("a: &a [*a]\n", "no anchor", 1),
    "unquoted wildcard": (HEAD + "spec: {rules: [host: *a]}\n", "needs quotes", 5),
    "depth": ("a: " + "[" * 100_000, "nested more than", 1),
    "json depth": ('{"a":' * 100_000, "nested more than", 1),
    "depth by aliases": (NESTED_ALIASES, "nested more than", None),
    "control character": (HEAD + "x: \x07\n", "control character", 5),
    "tag": (HEAD + "spec: !include other.yaml\n", "YAML tag", 5),
    "text": ("chart not found", "not a manifest", 1),
    "no kind": ("apiVersion: v1\nmetadata: {name: x}\n", "kind is required", 1),
    "lower-case kind": (HEAD.replace("Ingress", "ingress"), "spelt Ingress", 2),
    "misspelt kind": (INGRESS.replace("Ingress", "Ingres"), "spelt Ingress", 2),
    "no-break space": (HEAD.replace("apiVersion: ", "apiVersion:\xa0"), "no-break space", 1),
    "merge conflict": (HEAD + "<<<<<<< HEAD\nspec: {}\n=======\n", "merge conflict", 5),
    "wrong group": (HEAD.replace("networking.k8s.io/", ""), "must be networking.k8s.io/v1", 1),
    "wrong shape": (HEAD + "spec:\n  rules: 3\n", "spec.rules must be a list", 6),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_document_is_named_and_spares_its_neighbours(read, case):
    content, cause, line = BROKEN[case]
    store, _ = read(f"{SERVICE % 'before'}---\n{content}\n---\n{SERVICE % 'after'}")
    [problem] = store.problems()
    assert cause in problem.message
    assert problem.position.line == line + 4 if line else problem.position.line
    loaded = (obj for obj in store.take_changes().values() if not getattr(obj, "is_unreadable", False))
    assert {obj.ref.name for obj in loaded} == {"before", "after"}


def test_a_duplicate_key_costs_one_item_of_a_list(read):
    store, _ = read(
        "kind: List\nitems:\n- {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {}, spec: {}}\n"
        "- {apiVersion: v1, kind: Service, metadata: {name: b}}\n"
    )
    assert [(problem.ref.name, problem.position.line) for problem in store.problems()] == [("a", 3)]
    assert [ref.name for ref in store.take_changes()] == ["b"]


@pytest.mark.parametrize(
    "body",
    [
        "  a: *hunter2",
        "  a: !hunter2",
        "  a: 'hunter2",
        "  a: [hunter2]",
        "  a: hunter2: x",
        "  hunter2: a\n  hunter2: b",
        '  a: "hunter2\\q"',
        "data: {a: hunter2}",
    ],
)
def test_errors_do_not_quote_a_secret(read, body):
    [problem] = read(SECRET + body)[0].problems()
    assert "hunter2" not in repr(problem)


def test_other_encodings_and_oversized_files_are_named(read, tmp_path):
    [problem] = read(INGRESS.encode("cp1252"))[0].problems()
    assert (problem.message, problem.position.line) == ("the file is not valid UTF-8; save it as UTF-8", 6)
    os.truncate(tmp_path / "a.yaml", 100 * text.MAX_FILE_BYTES)
    assert "larger than 64 MiB" in load(tmp_path)[0].problems()[0].message


def test_lines_are_found_in_later_documents_and_in_lists(read, tmp_path):
    listed = "kind: List\nitems:\n- kind: Pod\n- " + INGRESS.replace("\n", "\n  ")
    _, source = read(f"# one\n{SERVICE % 'x'}---\n{listed}")
    file = str(tmp_path / "a.yaml")
    assert source.locate(WEB, ()) == Position(file, 9)
    assert source.locate(WEB, ("metadata", "annotations", "note")) == Position(file, 14)
    assert source.locate(WEB, ("spec", "rules", 0, "absent")) == Position(file, 17)
    assert source.locate(Ref("Ingress", "default", "other"), ()) is None


def test_the_last_definition_wins_whatever_the_order_of_the_arguments(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.yaml").write_text("# a comment\n" + INGRESS.replace("café", name))
    for paths in ([tmp_path], [tmp_path / "b.yaml", tmp_path / "a.yaml"], [tmp_path, tmp_path / "a.yaml"]):
        store, _ = load(*paths)
        assert store.get(WEB).annotations == {"note": "b"}
        [problem] = store.problems()
        assert (problem.code, problem.position) == (Code.DUPLICATE_OBJECT, (str(tmp_path / "a.yaml"), 2))


def test_a_folder_is_walked_without_hidden_files_backups_or_loops(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / ".git").mkdir()
    for name in ("sub/a.YML", ".git/b.yaml", ".c.yaml", "d.yaml~", "#e.yaml#", "f.yaml.bak"):
        (tmp_path / name).write_text(SERVICE % ("wanted" if name == "sub/a.YML" else "unwanted"))
    (tmp_path / "sub/up").symlink_to("..")
    (tmp_path / "self").symlink_to("self")
    store, _ = load(tmp_path)
    assert ([ref.name for ref in store.take_changes()], store.problems()) == (["wanted"], [])


def test_what_cannot_be_read_is_reported(tmp_path):
    os.mkfifo(tmp_path / "pipe.yaml")
    (tmp_path / "dangling.yaml").symlink_to("nowhere")
    store, _ = load(tmp_path, tmp_path / "absent")
    reported = {os.path.basename(problem.position.file) for problem in store.problems()}
    assert reported == {"pipe.yaml", "dangling.yaml", "absent"}


def test_standard_input_and_named_pipes(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(INGRESS.encode())))
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=(SERVICE % "x",), daemon=True).start()
    store, source = load("-", pipe)
    assert len(store.take_changes()) == 2
    assert source.locate(WEB, ("spec",)) == Position("<stdin>", 7)
