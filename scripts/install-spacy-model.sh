#!/bin/sh
# Install spaCy's small English model for one Python, unless it is there: install-spacy-model.sh PYTHON
set -eu

python=${1:?usage: install-spacy-model.sh PYTHON}
model=en_core_web_sm

if "$python" -c "import importlib.util, sys; sys.exit(importlib.util.find_spec('$model') is None)"; then
    exit 0
fi

if command -v micromamba >/dev/null; then
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    micromamba create --yes --quiet --prefix "$work/model" --channel conda-forge --no-deps "spacy-model-$model"
    packages=$("$python" -c "import sysconfig; print(sysconfig.get_path('purelib'))")
    find "$work/model" -name "$model*" -prune -exec cp -R {} "$packages" \;
else
    "$python" -m spacy download "$model"
fi
