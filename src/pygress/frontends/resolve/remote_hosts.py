"""Until a remote cluster has been read, its guards are unknown, so every host that it may serve is shut."""

from pygress.diagnostics import Ref
from pygress.engine.memo import Reader, Stage, singleton
from pygress.engine.model import Model
from pygress.engine.stages import StageGroup
from pygress.engine.views import Merge, Subset, as_is
from pygress.frontends.resolve.stages import Resolver
from pygress.model.gateway import HostKey, ingress_host
from pygress.model.matching import EVERYTHING
from pygress.model.routes import Host, Origin, Route, Shut
from pygress.objects.clusters import ClusterWasRead, RemoteCluster


class UnreadCluster(StageGroup):
    def __init__(self, cluster: RemoteCluster, resolver: Resolver, model: Model) -> None:
        super().__init__()
        self._name, self._objects = cluster.name, resolver.inputs.objects
        served = Subset(model.hosts, lambda key: key == ingress_host(key.name) and cluster.allows(key.name))
        covered: Merge[HostKey, bool] = Merge()
        covered.include(served, lambda key, _: [(key, True)])
        covered.include(singleton(), lambda _, __: ((ingress_host(each), True) for each in cluster.domains))
        model.hosts.include(self.add(Stage(covered, self._shut)), as_is, rank=-1)

    def _shut(self, key: HostKey, _: bool, reader: Reader) -> Host | None:
        if reader.get(self._objects, Ref(ClusterWasRead.__name__, "", self._name)):
            return None
        reason = f"source-down: the cluster {self._name} may guard this host, and has not been read yet"
        return Host(key.name, (Route(Origin(None), (EVERYTHING,), Shut(reason)),))
