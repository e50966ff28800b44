#!/bin/sh
# Builds the wheel, installs it in .venv, and runs the linters, the tests and the manual's examples.
# Arguments go to `pip wheel`. Spark's tests need Java 17 or 21.
set -eu
cd "$(dirname "$0")/../.."

python/build_wheel.sh "$@"
"${PYTHON:-python3}" -m venv .venv
PATH="$PWD/.venv/bin:$PATH"
wheel=$(echo dist/itemsim-*.whl)
pip install --quiet --force-reinstall --no-deps "$wheel"
pip install --quiet "$wheel[test]"

ruff check
ruff format --check
mypy
pytest
