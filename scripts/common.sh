# shellcheck shell=bash
# What the scripts share: the Debian packages that each job needs, and the build.
# shellcheck disable=SC2034 # the scripts that source this use the variables

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${FPROF_BUILD:-$root/build}

build_packages=(
    cmake make gcc libc6-dev libzstd-dev libelf-dev libdw-dev libiberty-dev libncurses-dev zlib1g-dev
)
test_packages=(
    g++ gfortran clang lld libclang-rt-dev libomp-dev libcmocka-dev python3-pytest zstd
    pkg-config git bash-completion zsh fish man-db groff-base file dpkg-dev libdebuginfod1 llvm
    tmux strace libboost-fiber-dev libboost-context-dev musl-tools meson ninja-build autoconf ccache
    libtool-bin valgrind util-linux btrfs-progs python3-pytest-rerunfailures
)
[[ $(uname -m) != x86_64 ]] || test_packages+=(libc6-i386)
large_packages=(
    duktape-dev nlohmann-json3-dev kcachegrind dbus chromium libdevel-nytprof-perl
    mpich libmpich-dev qemu-user gcc-aarch64-linux-gnu g++-aarch64-linux-gnu libc6-dev-arm64-cross
    rustc golang-go
)
lint_packages=(clang-format clang-tidy shellcheck flake8 mypy libeigen3-dev)
bench_packages=(g++ clang python3 time uftrace duktape-dev nlohmann-json3-dev libeigen3-dev libomp-dev)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_missing() {
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Takes ON to build the tests too, or OFF.
build_fprof() {
    echo "Building in $build" >&2
    cmake -S "$root" -B "$build" -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF \
        -DFPROF_TESTS="$1" >/dev/null
    cmake --build "$build" --parallel "$(nproc)" >&2
}
