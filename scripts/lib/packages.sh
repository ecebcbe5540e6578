# shellcheck shell=bash
# Sourced by the scripts: moves to the project's root, and installs what is missing.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit 3

build_packages=(
  ccache cmake g++ gcc libc6-dev ninja-build pkg-config valgrind
  libcli11-dev libdtl-dev libdw-dev libelf-dev libfmt-dev libgmock-dev libgtest-dev libsqlite3-dev libtbb-dev
  libiberty-dev libisal-dev libxxhash-dev libyaml-cpp-dev libzstd-dev libzydis-dev nlohmann-json3-dev zlib1g-dev
)

# Installs the packages for building, and those named.
install_missing() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here, so assuming the equivalents of: ${build_packages[*]} $*" >&2
    return
  fi
  for package in "${build_packages[@]}" "$@"; do
    if ! dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing, and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      exit 3
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  # One unreachable third-party source must not stop the rest.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# The name under which a release has the package for this system, such as
# samegrind-ubuntu-24.04-x86_64.deb. It is linked with the system's libraries, and fits no other.
release_package() {
  # shellcheck source=/dev/null
  (source /etc/os-release && echo "samegrind-$ID-${VERSION_ID:-rolling}-$(uname -m).deb")
}
