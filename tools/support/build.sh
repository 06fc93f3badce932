# shellcheck shell=bash
# What tools/check and tools/quickstart share. Source it from the repository root.

build=${HEDDLE_BUILD_DIR:-build}

# install_packages [PACKAGE...]: those and tools/packages.txt's, if they are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This system has no dpkg: install the equivalents of tools/packages.txt yourself." >&2
    return 0
  fi
  local package missing=() as_root=()
  while read -r package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done < <(grep -v -e '^#' -e '^[[:space:]]*$' tools/packages.txt && for package; do echo "$package"; done)
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  # One unreachable third-party source should not stop the installation.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# configure [CMAKE_OPTION...]. An existing build folder keeps its compilers.
configure() {
  local first_time=()
  [[ -f $build/CMakeCache.txt ]] || first_time=(
    -G Ninja -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22
    -DCMAKE_C_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
  )
  cmake -S . -B "$build" --log-level=WARNING "${first_time[@]}" "$@"
}

# compile TARGET...: more jobs than cores would only take more memory.
compile() {
  cmake --build "$build" --parallel "$(nproc)" --target "$@"
}
