# shellcheck shell=bash
# What the other scripts share: they source this file. CLCONV_BUILD_DIR moves the build, and CLCONV_JOBS limits it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${CLCONV_BUILD_DIR:-$root/build}
jobs=${CLCONV_JOBS:-$(getconf _NPROCESSORS_ONLN)}

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "sudo is missing, so run this as root: $*" >&2
    return 1
  fi
}

update_package_lists() {
  as_root apt-get update -qq || echo "Could not update every package list: trying with the present ones" >&2
}

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu: going on as if these were installed: $*" >&2
    return
  fi
  local package missing=()
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}"
  update_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# All that the library, the tool, the examples and the tests need, and a CPU driver where there is no OpenCL device.
install_build_packages() {
  install_packages g++ cmake ninja-build ocl-icd-opencl-dev clinfo doctest-dev libclblast-dev libcli11-dev \
    libstb-dev nlohmann-json3-dev opencl-clhpp-headers
  [[ $(clinfo --list 2>/dev/null) == *Device* ]] || install_packages pocl-opencl-icd
}

# usage: configure FOLDER [CMAKE OPTIONS]. A folder that was configured before keeps its generator and its choices.
configure() {
  local folder=$1
  shift
  [ -f "$folder/CMakeCache.txt" ] || set -- -G Ninja -DCLCONV_PRECOMPILE=ON -DCMAKE_UNITY_BUILD=ON "$@"
  cmake -S "$root" -B "$folder" --log-level=WARNING "$@"
}

# Puts first on the PATH a Python environment in the build folder, with the packages of scripts/requirements.txt.
use_python_environment() {
  local venv=$build/venv
  if ! cmp -s "$root/scripts/requirements.txt" "$venv/requirements.txt"; then
    install_packages python3-venv python3-dev
    python3 -m venv "$venv"
    "$venv/bin/pip" install -q --disable-pip-version-check -r "$root/scripts/requirements.txt"
    cp "$root/scripts/requirements.txt" "$venv"
  fi
  PATH=$venv/bin:$PATH
}

# Builds in $build/wheel, and installs into that environment. Unoptimised, which takes far less time to compile. The
# kernels are the same.
install_python_package() {
  use_python_environment
  CMAKE_BUILD_PARALLEL_LEVEL=$jobs pip install --quiet --disable-pip-version-check --no-build-isolation "$root" \
    --config-settings=build-dir="$(realpath "$build")/wheel" --config-settings=cmake.build-type=None
}
