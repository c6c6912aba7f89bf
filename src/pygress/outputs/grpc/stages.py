"""The stage from the model's gRPC targets to their resources."""

from pygress.engine.memo import Stage
from pygress.engine.model import Model
from pygress.outputs.grpc.resources import resources
from pygress.outputs.xds_output import XdsOutput


class GrpcOutput(XdsOutput):
    def __init__(self, model: Model) -> None:
        super().__init__()
        targets = Stage(
            model.grpc_targets, lambda address, endpoints, _: tuple(resources(address, endpoints))
        )
        self.publish_each(self.add(targets))
