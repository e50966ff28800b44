#!/bin/sh
# Builds the wheel, installs it in .venv, and runs the linters, the tests and the manual's examples.
# Arguments go to `pip wheel`. Spark's tests need Java 17 or 21, and PyTorch's need micromamba.
set -eu
cd "$(dirname "$0")/../.."

python/build_wheel.sh "$@"
"${PYTHON:-python3}" -m venv .venv
PATH="$PWD/.venv/bin:$PATH"
wheel=$(echo dist/itemsim-*.whl)
pip install --quiet --force-reinstall --no-deps "$wheel"
pip install --quiet "$wheel[test]"

# mypy reads the sources, which lack the files that the build writes.
for file in _core.pyi _keywords.py; do
  cp --remove-destination .venv/lib/python*/site-packages/itemsim/$file python/itemsim/
done
ruff check
ruff format --check
mypy
pytest

# PyPI's PyTorch needs gigabytes of CUDA libraries even to import. conda-forge's build for the CPU is 180 MB.
if ! command -v micromamba >/dev/null; then
  echo "PyTorch's tests were skipped, because there is no micromamba to install it" >&2
  exit
fi
torch=$PWD/build-torch
version=$(python -c 'import sysconfig; print(sysconfig.get_python_version())')
micromamba create --yes --quiet --prefix "$torch" --channel conda-forge "python=$version" pip pytorch-cpu nomkl
"$torch/bin/pip" install --quiet "$wheel" pandas pytest scipy
"$torch/bin/python" -c 'import torch'
"$torch/bin/pytest" tests/python/test_frameworks.py -k torch
