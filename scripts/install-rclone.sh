#!/bin/sh
# Put rclone, whose S3 server the tests read from, beside one Python, unless it is there: install-rclone.sh PYTHON
set -eu

python=${1:?usage: install-rclone.sh PYTHON}
target=$("$python" -c "import sysconfig; print(sysconfig.get_path('scripts'))")/rclone

if [ -x "$target" ]; then
    exit 0
fi

if command -v micromamba >/dev/null; then
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    micromamba create --yes --quiet --prefix "$work/rclone" --channel conda-forge --no-deps rclone
    cp "$work/rclone/bin/rclone" "$target.part"
    mv "$target.part" "$target"
elif rclone serve s3 --help 2>/dev/null | grep -q auth-key; then
    ln -sf "$(command -v rclone)" "$target"
else
    echo "The object store's tests will be skipped: they need micromamba, or rclone 1.65 or later." >&2
fi
