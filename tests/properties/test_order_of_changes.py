"""A request that is refused before and after a run of changes is admitted by no state in between."""

import asyncio
import itertools
import json
import random
import sys

import pytest

from pygress import explain
from pygress.app.translation import Translation
from pygress.frontends.resolve.options import FILE_CLASSES, Options
from pygress.objects.reading import identify, read_object
from pygress.sources.files import FileSource, changes
from pygress.sources.kubernetes.references import References
from pygress.sources.store import Store
from tests.support.manifests.builders import ingress, secret, service
from tests.support.waiting import await_until

NAMESPACES, NAMES, SECRETS = ("shop", "blog"), "wxyz", "pqrstu"
PLACES = [
    ("shop", "a.test"),
    ("shop", "a.test"),
    ("blog", "a.test"),
    ("shop", "*.b.test"),
    ("shop", "x.b.test"),
]
PATHS = ("/", "/admin", "/admin")
URLS = [f"http://{host}{path}" for host in ("a.test", "x.b.test") for path in ("/", "/admin")]
FIXED = [
    obj
    for namespace in NAMESPACES
    for obj in (
        *service("web", 9000, address="10.0.0.1", namespace=namespace),
        *(secret(name, {"auth": "u:{PLAIN}p"}, namespace) for name in SECRETS[1:]),
    )
]


def read(manifest):
    return read_object(identify(manifest), manifest)


class Served:
    """What a client without credentials gets from a set of objects."""

    def __init__(self):
        self.engine = Translation(Options(classes=dict.fromkeys(FILE_CLASSES)))

    def admitted(self, changed):
        self.engine.apply(changed)
        self.engine.settle()
        answers = {url: explain.explain(self.engine.model, explain.RequestSpec(url)) for url in URLS}
        return {
            url for url, got in answers.items() if got.shares and all(check.passes for check in got.checks)
        }


class History:
    """Random changes, and the requests that any state since the last quiet moment admits."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.manifests, self.years = {}, itertools.count(2000)
        self.truth = Served()
        self.now = self.allowed = self.truth.admitted({obj.ref: obj for obj in map(read, FIXED)})

    def change(self):
        choice = self.random.choice
        namespace, host = choice(PLACES)
        password = {"auth-type": "basic", "auth-secret": choice(SECRETS)}
        guard = choice([{}, password, password, {"allowlist-source-range": "10.0.0.0/8"}])
        new = ingress(choice(NAMES), host, "web", path=choice(PATHS), annotations=guard, namespace=namespace)
        ref = identify(new)
        old = self.manifests.pop(ref, None)
        if old and self.random.random() < 0.5:
            new = None
        else:
            created = old["metadata"]["creationTimestamp"] if old else f"{next(self.years)}-01-01T00:00:00Z"
            new["metadata"]["creationTimestamp"] = created
            self.manifests[ref] = new
        self.now = self.truth.admitted({ref: new and read(new)})
        self.allowed = self.allowed | self.now
        return ref, new


def leaks_from_a_cluster(seed, keeps_order):
    history, store, served, asked = History(seed), Store(), Served(), []
    fixed = {obj.ref: obj for obj in map(read, FIXED)}

    def publish(ref, obj):
        store.put("cluster", obj) if obj else store.remove("cluster", ref)

    references = References(publish, asked.append, lambda _: None)
    if keeps_order:
        references.keep_order(store.get)
    for ref, obj in fixed.items():
        references.offer(ref, obj)
    for step in itertools.count():
        if asked and (step >= 40 or history.random.random() < 0.3):
            ref = asked.pop(history.random.randrange(len(asked)))
            references.offer(ref, fixed.get(ref))
        elif step >= 40:
            return
        else:
            ref, manifest = history.change()
            references.offer(ref, manifest and read(manifest))
        admitted = served.admitted(store.take_changes())
        yield from admitted - history.allowed
        if not asked:
            assert admitted == history.now
            history.allowed = history.now


def test_from_a_cluster_whose_secrets_arrive_late():
    assert [(seed, url) for seed in range(25) for url in leaks_from_a_cluster(seed, True)] == []


def test_those_changes_do_leak_unless_they_are_kept_in_order():
    assert any(any(leaks_from_a_cluster(seed, False)) for seed in range(25))


@pytest.mark.skipif(sys.platform != "linux", reason="the order is inotify's")
def test_from_files_saved_in_several_ways(tmp_path, monkeypatch):
    monkeypatch.setattr(changes, "DELETED_SECONDS", 0.005)
    monkeypatch.setattr(changes, "RENAMED_SECONDS", 0.02)
    history, store, served, leaks = History(1), Store(), Served(), []
    folder = tmp_path / "manifests"
    folder.mkdir()
    (folder / "fixed.json").write_text(json.dumps(FIXED))

    def publish():
        leaks.extend(served.admitted(store.take_changes()) - history.allowed)

    def save(ref, manifest):
        path, draft = folder / f"{ref.namespace}-{ref.name}.json", tmp_path / "draft"
        way = history.random.choice(["in place", "rename", "link"])
        if manifest is None:
            path.rename(draft) if way == "rename" else path.unlink()
        elif way == "in place":
            path.write_text(json.dumps(manifest))
        else:
            draft.write_text(json.dumps(manifest))
            path.hardlink_to(draft) if way == "link" and not path.exists() else draft.replace(path)
        draft.unlink(missing_ok=True)

    def has_caught_up():
        held = {obj.ref: obj for obj in store.of_kind("Ingress")}
        return held == {ref: read(manifest) for ref, manifest in history.manifests.items()}

    async def scenario():
        source = FileSource(store, [folder])
        source.load()
        store.listen(lambda ref: asyncio.get_running_loop().call_soon(publish))
        watching = asyncio.create_task(source.watch())
        for _ in range(60):
            for _ in range(6):
                save(*history.change())
                await asyncio.sleep(0)
            await await_until(has_caught_up)
            publish()
            history.allowed = history.now
        watching.cancel()

    asyncio.run(scenario())
    assert leaks == []
