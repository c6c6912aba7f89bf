"""Envoy takes every descriptor set that pygress does, however it was damaged."""

import base64
import json
import random
import subprocess

from google.api.http_pb2 import HttpRule
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from pygress.proto.transcoding import transcodable
from pygress.supervisor.binary import find_envoy
from tests.support.extensions.rpc import LIBRARY, descriptor_set

SERVICES = ("library.Books", "library.Staff")
ROUNDS = 2500
TYPES = "type.googleapis.com/envoy.extensions.filters."
ODD_TEXTS = ("", "*", "a.b", "a b", "1", "_", "[x]", "proto2", "editions", "google", "google.protobuf", "Any")
PATH_PIECES = (
    "/",
    "/",
    "/v1",
    "/*",
    "/**",
    "/{name}",
    "/{name=a/*}",
    "/{shelf=**}",
    ":do",
    "{",
    "}",
    "=",
    "%",
)


def parts(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for member in value if field.is_repeated else [value]:
                yield from parts(member)


def damage(files, texts, draw):
    part = draw.choice(list(parts(files.file[-1])))
    if isinstance(part, HttpRule) and draw.random() < 0.5:
        part.get = "".join(draw.choices(PATH_PIECES, k=draw.randint(1, 4)))
        return
    field = draw.choice(part.DESCRIPTOR.fields)
    value = getattr(part, field.name)
    if field.is_repeated and field.message_type and value and draw.random() < 0.9:
        index = draw.randrange(len(value))
        value.append(value[index])
        del value[draw.choice((slice(0), index, slice(index, None)))]
    elif field.is_repeated or field.message_type or field.type == field.TYPE_BYTES:
        part.ClearField(field.name)
    elif field.enum_type:
        setattr(part, field.name, draw.choice(field.enum_type.values).number)
    elif field.type == field.TYPE_STRING:
        text = draw.choice(texts)
        setattr(part, field.name, draw.choice((text, text, text.upper(), f"_{text}", draw.choice(ODD_TEXTS))))
    else:
        numbers = (0, 1, 2, 3, -1, 19000, 2**29)
        setattr(part, field.name, not value if field.type == field.TYPE_BOOL else draw.choice(numbers))


def survivors(original):
    draw, accepted = random.Random(0), set()
    own = FileDescriptorSet.FromString(original).file[-1]
    texts = sorted({value for part in parts(own) for _, value in part.ListFields() if isinstance(value, str)})
    for _ in range(ROUNDS):
        files = FileDescriptorSet.FromString(original)
        for _ in range(draw.randint(1, 3)):
            damage(files, texts, draw)
        try:
            accepted.add(transcodable(files.SerializeToString(), SERVICES, True))
        except ValueError:
            continue
    return sorted(accepted)


def refusal(sets, folder):
    transcoders = [
        {
            "@type": TYPES + "http.grpc_json_transcoder.v3.GrpcJsonTranscoder",
            "proto_descriptor_bin": base64.b64encode(data).decode(),
            "services": SERVICES,
            "auto_mapping": True,
            "convert_grpc_status": True,
        }
        for data in sets
    ]
    configs = [*transcoders, {"@type": TYPES + "http.router.v3.Router"}]
    manager = {
        "@type": TYPES + "network.http_connection_manager.v3.HttpConnectionManager",
        "stat_prefix": "test",
        "route_config": {},
        "http_filters": [{"name": str(index), "typed_config": one} for index, one in enumerate(configs)],
    }
    listener = {
        "address": {"socket_address": {"address": "127.0.0.1", "port_value": 0}},
        "filter_chains": [{"filters": [{"name": "http", "typed_config": manager}]}],
    }
    (folder / "envoy.json").write_text(json.dumps({"static_resources": {"listeners": [listener]}}))
    command = [find_envoy(), "--mode", "validate", "--log-level", "error", "-c", folder / "envoy.json"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return done.returncode and done.stderr[-1500:]


def test_envoy_accepts_what_passes_the_checks(tmp_path):
    accepted = survivors(transcodable(descriptor_set(tmp_path, LIBRARY, "--include_imports"), SERVICES, True))
    assert 100 < len(accepted) < ROUNDS / 2
    assert not refusal(accepted, tmp_path)
    assert refusal([accepted[0][:-1]], tmp_path)
