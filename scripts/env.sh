# shellcheck shell=bash
# Sourced by the other scripts: the project's root, and where downloaded tools are kept.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export KJIT_DEV_DIR=${KJIT_DEV_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/kjit-dev}

# Without a CUDA toolkit, install-deps puts NVIDIA's wheels here, and kjit finds them as pip's.
if [[ -d $KJIT_DEV_DIR/cuda ]]; then
  export PYTHONPATH=$KJIT_DEV_DIR/cuda${PYTHONPATH:+:$PYTHONPATH}
fi

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the given Debian packages that are missing.
install_packages() {
  local missing=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *'ok installed' ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# provide NAME COMMAND...: runs COMMAND to fill $KJIT_DEV_DIR/NAME, whose path is its first argument,
# unless an earlier run completed with the same command.
provide() {
  local dir=$KJIT_DEV_DIR/$1
  shift
  [[ -f $dir/.complete && $(<"$dir/.complete") == "$*" ]] && return
  echo "Fetching ${*:2}" >&2
  rm -rf "$dir"
  mkdir -p "$KJIT_DEV_DIR"
  "$1" "$dir" "${@:2}"
  echo "$*" >"$dir/.complete"
}

# Python packages, with and without what they depend on.
packages() {
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-compile --target "$@"
}
wheels() { packages "$@" --no-deps; }

conda_forge() {
  micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@" >/dev/null
}
