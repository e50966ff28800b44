# All that `make demo`, `make test` and `pip install .` need, for a system whose own packages are too old:
#
#     conda env create -f environment.yml && conda activate itemsim
name: itemsim
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cli11 <2.5  # later ones lay out --help differently
  - cmake >=3.25
  - fmt
  - gmock
  - gxx_linux-64 =14
  - isa-l
  - libarchive
  - libdeflate
  - libhwy
  - make
  - ninja
  - pip
  - rapidjson
  - redis-server
  - sysroot_linux-64 =2.28  # what is built runs wherever glibc is as new
  # CUDA 12 runs on the drivers of 12 and 13, and from 12.8 on it knows every generation of GPU.
  - cuda-version =12.9
  - cuda-cudart-static
  - cuda-nvcc
  - libcusparse-dev
