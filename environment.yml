# All that scripts/demo and scripts/test need, for a machine where you are not root:
#   conda env create -f environment.yml && conda activate kjit
name: kjit
channels: [conda-forge, nodefaults]
dependencies:
  # Tools
  - binutils
  - ccache
  - cmake
  - gxx=14
  - ninja
  - pip
  - pkg-config
  - python=3.12
  # Libraries
  - cli11
  - libcurl
  - libsqlite
  - nlohmann_json
  - opencl-headers
  - spdlog
  - tomlplusplus
  - xxhash
  - zstd-static
  # The SPIR-V worker
  - clangdev=19
  - llvm-spirv-19
  - llvmdev=19
  # A compiler for AMD, and a CPU device
  - hip-runtime-amd=6.3
  - pocl-cpu=7.1
  # The tests
  - benchmark
  - fish
  - git
  - gmock
  - groff
  - jq
  - libhiredis
  - openssl
  - rapidcheck
  - redis-server
  - spirv-tools
  - zsh
