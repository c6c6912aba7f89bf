"""One change among a host's many paths."""

from pygress.diagnostics import Ref
from pygress.frontends.ingress import merging
from pygress.objects.reading import read_object
from pygress.outputs.envoy import hosts
from tests.support.manifests.builders import ingress, service
from tests.support.manifests.generated import build, by_ref


def read(*documents):
    return [read_object(Ref(each["kind"], "default", each["metadata"]["name"]), each) for each in documents]


def test_only_the_changed_path_is_worked_out_and_the_others_still_follow_their_service(monkeypatch):
    paths = read(*(ingress(f"i{number}", "api.test", "web", path=f"/p{number}") for number in range(200)))
    added, backend = read(ingress("new", "api.test", "other", path="/new")), read(*service("web", 1000))
    engine, output = build(paths)
    path_routes, asked = merging.path_routes, []
    monkeypatch.setattr(
        merging, "path_routes", lambda rule, *rest: asked.append(rule) or path_routes(rule, *rest)
    )
    engine.apply(by_ref(added))
    engine.settle()
    assert [rule.entry.path for rule in asked] == ["/new"]

    engine.apply(by_ref(backend))
    engine.settle()
    cold_engine, cold_output = build([*paths, *added, *backend])
    assert (engine.diagnostics(), output.resources()) == (cold_engine.diagnostics(), cold_output.resources())


def test_the_first_rendering_of_a_busy_host_takes_many_steps(monkeypatch):
    engine, _ = build(())
    engine.apply(by_ref(read(*(ingress(f"i{n}", "first.test", "web", path=f"/p{n}") for n in range(1100)))))
    render_route, in_each_step = hosts._render_route, [0]

    def counting(*arguments):
        in_each_step[-1] += 1
        return render_route(*arguments)

    monkeypatch.setattr(hosts, "_render_route", counting)
    for _ in engine.steps():
        in_each_step.append(0)
    assert sum(in_each_step) >= 1100
    assert max(in_each_step) <= 50
