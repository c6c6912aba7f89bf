# A tag such as v0.2.0 publishes the wheel, the image and the chart. docs/releasing.md lists what it needs.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yaml

  build:
    needs: test
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: pipx run build
      - name: Check that the tag names this version
        run: test -f "dist/pygress-${GITHUB_REF_NAME#v}-py3-none-any.whl"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  wheel:
    needs: build
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1

  image-and-chart:
    needs: build
    runs-on: ubuntu-24.04
    environment: release
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: azure/setup-helm@v4
      - name: Log in
        env:
          USERNAME: ${{ vars.REGISTRY_USERNAME }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          docker login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
          helm registry login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
      - name: Publish the image
        run: |
          docker build --tag "$REGISTRY/pygress:${GITHUB_REF_NAME#v}" .
          docker push "$REGISTRY/pygress:${GITHUB_REF_NAME#v}"
      - name: Publish the chart, which names that image
        run: |
          yq --inplace '.image.repository = strenv(REGISTRY) + "/pygress"' charts/pygress/values.yaml
          helm package charts/pygress
          helm push "pygress-${GITHUB_REF_NAME#v}.tgz" "oci://$REGISTRY/charts"
