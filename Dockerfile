FROM python:3.11-slim-bookworm AS requirements
WORKDIR /source
COPY pyproject.toml ./
RUN python -c 'import tomllib; project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
print(*project["dependencies"], *project["optional-dependencies"]["zookeeper"], sep="\n")' >requirements.txt

# The dependencies are a layer of their own, so a change to the source rebuilds and ships only a small one.
FROM python:3.11-slim-bookworm AS dependencies
# The sidecar's init container captures inbound traffic with iptables.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends iptables \
    && rm -rf /var/lib/apt/lists/*
COPY --from=requirements /source/requirements.txt /opt/pygress/
COPY constraints.txt /opt/pygress/
RUN cd /opt/pygress && python -m venv . \
    && bin/pip install --no-cache-dir --constraint constraints.txt --requirement requirements.txt

FROM python:3.11-slim-bookworm AS wheel
RUN python -m venv /opt/build && /opt/build/bin/pip install --no-cache-dir hatchling
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN /opt/build/bin/hatchling build --target wheel

FROM dependencies
COPY --from=wheel /source/dist /opt/pygress/dist
RUN /opt/pygress/bin/pip install --no-cache-dir --no-index --no-deps /opt/pygress/dist/*.whl
ENV PATH=/opt/pygress/bin:$PATH PYTHONUNBUFFERED=1
USER 65532:65532
ENTRYPOINT ["pygress"]
CMD ["--help"]
