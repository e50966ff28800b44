#!/bin/sh
# Builds into dist/ a wheel for each Python in $PYTHONS; that of 3.12 serves the later ones too. It runs wherever glibc
# is 2.28 or later, and needs only a driver to use a GPU. The tools come from conda-forge, through micromamba.
# Arguments go to `pip wheel`.
set -eu
cd "$(dirname "$0")/.."
tools=$PWD/build-wheel-tools
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
with_tools() { micromamba run --prefix "$tools" "$@"; }

rm -rf "$tools" dist/itemsim-*.whl
micromamba create --yes --quiet --prefix "$tools" --file environment.yml
for version in ${PYTHONS:-3.10 3.11 3.12}; do
  micromamba install --yes --quiet --prefix "$tools" --channel conda-forge "python=$version" liblzma-devel patchelf zlib
  with_tools pip install --quiet auditwheel 'nanobind<4' scikit-build-core wheel

  # Highway's library wants one function of a newer libgcc than old systems have, so it gets a copy of its own.
  # The function's version is renamed in both, or auditwheel would take it for a demand on the system's libgcc.
  hwy=$(realpath "$tools/lib/libhwy.so")
  with_tools patchelf --set-soname libgcc_hwy.so.1 --output "$tools/lib/libgcc_hwy.so.1" "$tools/lib/libgcc_s.so.1"
  with_tools patchelf --replace-needed libgcc_s.so.1 libgcc_hwy.so.1 --output "$work/hwy" "$hwy"
  LC_ALL=C sed -i 's/GCC_12\.0\.0/OWN_12.0.0/g' "$work/hwy" "$tools/lib/libgcc_hwy.so.1"
  mv "$work/hwy" "$hwy"

  # Their libstdc++ is too old as well. The static libarchive spares the wheel libxml2 and ICU.
  rm -rf build-wheel "$work/built" "$work/repaired"
  with_tools pip wheel --no-deps --no-build-isolation --check-build-dependencies --wheel-dir "$work/built" \
    -C build-dir=build-wheel -C cmake.define.ITEMSIM_CUDA=ON \
    -C cmake.define.LibArchive_LIBRARY="$tools/lib/libarchive.a" \
    -C cmake.define.CMAKE_CXX_STANDARD_LIBRARIES="-static-libstdc++ -lbz2 -lcrypto -liconv -llzma -lz -lzstd" "$@" .
  with_tools auditwheel repair --plat "manylinux_2_28_$(uname -m)" --only-plat --ldpaths "$tools/lib" \
    --wheel-dir "$work/repaired" "$work"/built/*.whl
  with_tools python python/add_licences.py "$work"/repaired/*.whl dist
done
