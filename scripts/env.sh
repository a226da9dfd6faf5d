# shellcheck shell=bash
# Sourced by the other scripts: the project's root, and where downloaded tools are kept.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export KJIT_DEV_DIR=${KJIT_DEV_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/kjit-dev}
# A compile takes up to 1 GB, so one to a core, and not Ninja's two more.
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Without a CUDA toolkit, install-deps puts NVIDIA's wheels here, and kjit finds them as pip's.
if [[ -d $KJIT_DEV_DIR/cuda ]]; then
  export PYTHONPATH=$KJIT_DEV_DIR/cuda${PYTHONPATH:+:$PYTHONPATH}
fi

# A conda environment with a compiler of its own takes the place of the system's packages.
in_conda() { [[ -x ${CONDA_PREFIX:-/nowhere}/bin/c++ ]]; }
has_apt() { command -v apt-get >/dev/null; }

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

are_installed() {
  local package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *'ok installed' ]] || return
  done
}

# Whether apt has all of these packages.
are_offered() {
  local package
  for package in "$@"; do
    are_installed "$package" && continue
    if [[ -z ${has_updated:-} ]]; then
      ((EUID == 0)) || command -v sudo >/dev/null ||
        fail "$package is missing, and there is no sudo. Without root, use the conda environment in environment.yml."
      as_root apt-get update -qq || true  # One unreachable source must not hide the others.
      has_updated=1
    fi
    [[ $(LC_ALL=C apt-cache policy "$package") == *Candidate:\ [0-9]* ]] || return
  done
}

# Installs those of the given Debian packages that are missing. Elsewhere they are up to the user.
install_packages() {
  has_apt && ! in_conda || return 0
  local missing=() lacking=() package
  for package in "$@"; do
    are_installed "$package" && continue
    if are_offered "$package"; then missing+=("$package"); else lacking+=("$package"); fi
  done
  ((${#lacking[@]} == 0)) ||
    fail "This system doesn't offer ${lacking[*]}. Use the conda environment in environment.yml."
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# provide NAME COMMAND...: runs COMMAND to fill $KJIT_DEV_DIR/NAME, whose path is its first argument,
# unless an earlier run completed with the same command.
provide() {
  local dir=$KJIT_DEV_DIR/$1
  shift
  [[ -f $dir/.complete && $(<"$dir/.complete") == "$*" ]] && return
  echo "Fetching ${dir##*/}${2:+: }${*:2}" >&2
  rm -rf "$dir"
  mkdir -p "$KJIT_DEV_DIR"
  "$1" "$dir" "${@:2}"
  echo "$*" >"$dir/.complete"
}

# Unpacks Debian packages for their files, without what they depend on. It needs no root.
unpacked() {
  mkdir -p "$1" "$KJIT_DEV_DIR/apt-lists/partial"
  (
    cd "$1"
    own=(-qq -o "Dir::State::Lists=$KJIT_DEV_DIR/apt-lists" -o Dir::Cache::pkgcache= -o "APT::Sandbox::User=$(id -un)")
    apt-get download -qq "${@:2}" 2>/dev/null || { apt-get "${own[@]}" update || true; apt-get "${own[@]}" download "${@:2}"; }
    for package in *.deb; do dpkg -x "$package" . && rm "$package"; done
  )
}

debian_mirror() {
  local mirror
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  echo "${mirror:?apt knows no Debian mirror; run apt-get update}"
}

# debian_root DIR ARCHITECTURE SUITE[,SUITE] PACKAGE...: unpacks packages and all that they need,
# preferring the last suite. It needs no root.
debian_root() {
  local root=$1 apt=$1/apt mirror suite package
  mirror=$(debian_mirror)
  mkdir -p "$apt/lists/partial" "$apt/archives/partial"
  touch "$apt/status"
  for suite in ${3//,/ }; do
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
  done >"$apt/sources.list"
  local options=(-qq -o "Dir::Etc::SourceList=$apt/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$apt/lists" -o "Dir::State::status=$apt/status" -o "Dir::Cache=$apt"
    -o "APT::Sandbox::User=$(id -un)" -o "APT::Architecture=$2" -o "APT::Architectures=$2")
  apt-get "${options[@]}" update
  apt-get "${options[@]}" install --download-only --no-install-recommends --target-release "${3##*,}" "${@:4}"
  for package in "$apt"/archives/*.deb; do dpkg --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"; done
  rm -rf "$apt"
}

# Python packages, with and without what they depend on.
packages() {
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-compile --target "$@"
}
wheels() { packages "$@" --no-deps; }

conda_forge() {
  micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@" >/dev/null
}
