#!/bin/sh
# Install Debian's Chromium, in which the tests open the HTML report, unless one is on the PATH.
set -eu

if command -v chromium >/dev/null || command -v chromium-browser >/dev/null || command -v google-chrome >/dev/null; then
    exit 0
fi
if ! command -v apt-get >/dev/null; then
    echo "The report's tests need Chromium or Chrome on the PATH. Please install one." >&2
    exit 1
fi

as_root=""
[ "$(id -u)" -eq 0 ] || as_root=sudo
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-liberation
