#!/bin/sh
# Put actionlint, which checks the workflow in docs/ci.md, beside one Python: install-actionlint.sh PYTHON
set -eu

bin=$("${1:?usage: install-actionlint.sh PYTHON}" -c "import sysconfig; print(sysconfig.get_path('scripts'))")

if [ -x "$bin/actionlint" ]; then
    exit 0
elif command -v actionlint >/dev/null; then
    ln -sf "$(command -v actionlint)" "$bin"
elif command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$bin/../actionlint" --channel conda-forge --no-deps actionlint
    ln -sf ../actionlint/bin/actionlint "$bin"
else
    echo "install-actionlint.sh: install micromamba, or actionlint" >&2
    exit 1
fi
