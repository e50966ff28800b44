#!/bin/sh
# Builds into dist/ a wheel that brings its shared libraries with it. Arguments go to `pip wheel`.
# It runs wherever glibc is as new as here; CUDA is needed only to use a GPU.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"${PYTHON:-python3}" -m venv "$work/tools"
PATH="$work/tools/bin:$PATH"
pip install --quiet auditwheel patchelf
pip wheel --no-deps --wheel-dir "$work" "$@" .
rm -f dist/itemsim-*.whl
auditwheel repair --wheel-dir dist "$work"/itemsim-*.whl
