#!/usr/bin/env bash
# Installs Debian's Chromium and its WebDriver, and a reader of PDFs, for the tests of the console and the report.
set -euo pipefail

if ! command -v chromedriver >/dev/null || ! command -v pdftotext >/dev/null; then
    as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get -qq update
    "${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 install --yes --no-install-recommends \
        chromium chromium-driver fonts-dejavu-core poppler-utils
fi
