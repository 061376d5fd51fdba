# shellcheck shell=bash
# Ways to install a program. Each does nothing when the program is already there.

# Outside the checkout, so that clones share it. The e2e library looks in the same place.
TOOLS=${PACKAGE_GATEWAY_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/package-gateway/tools}

say() { printf '==> %s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null 2>&1; }

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

as_root() {
    if [[ $EUID -eq 0 ]]; then
        "$@"
    elif have sudo; then
        sudo "$@"
    else
        say "This needs root, and there is no sudo: $*"
        return 1
    fi
}

# debian PACKAGE...
debian() {
    if ! have apt-get; then
        say "There is no apt-get here. Install your system's equivalent of: $*"
        return 1
    fi
    local package missing=()
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    say "Installing with apt-get: ${missing[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
    as_root "${apt[@]}" update || say "apt-get update failed; using the package lists on disk"
    as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# from_debian PROGRAM PACKAGE...: leaves a PROGRAM that came from elsewhere alone.
from_debian() {
    have "$1" || debian "${@:2}"
}

# into_tools SOURCE 'SPEC...' NAME=PATH...
# Has the function install_from_SOURCE put the specs into a folder of their own, then links
# each PATH in that folder as $TOOLS/bin/NAME. A changed version gives a new folder.
into_tools() {
    local source=$1 specs link
    read -ra specs <<<"$2"
    local folder=$TOOLS/$source-${2//[^[:alnum:].]/-}
    mkdir -p "$TOOLS/bin"
    if [[ ! -e $folder/.complete ]]; then
        say "Installing $2 from $source into $TOOLS"
        rm -rf "$folder"
        "install_from_$source" "$folder" "${specs[@]}" || return 1
        touch "$folder/.complete"
    fi
    for link in "${@:3}"; do
        ln -sfn "$folder/${link#*=}" "$TOOLS/bin/${link%%=*}"
    done
}

install_from_npm() {
    npm install --silent --no-audit --no-fund --prefix "$1" "${@:2}"
}

install_from_pypi() {
    python3 -m venv "$1" &&
        "$1/bin/python" -m pip install --quiet --disable-pip-version-check "${@:2}"
}

install_from_conda() {
    if ! have micromamba; then
        say "micromamba is missing (see https://mamba.readthedocs.io); doing without ${*:2}"
        return 1
    fi
    micromamba create --quiet --yes --prefix "$1" --channel conda-forge "${@:2}" >/dev/null
}

need_rust() {
    have cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    have cargo || die "cargo is missing. Install Rust 1.95 or later: https://rustup.rs"
    from_debian cc build-essential || die "the build needs a C compiler"
}

# The versions that the console's build runs on.
has_recent_node() {
    have npm && [[ $(node --version 2>/dev/null) =~ ^v([0-9]+)\.([0-9]+) ]] || return 1
    local version=$((BASH_REMATCH[1] * 100 + BASH_REMATCH[2]))
    ((version >= 2212 || (version >= 2019 && version < 2100)))
}

# Debian's is recent enough from Debian 13 on.
need_node() {
    from_debian npm nodejs npm || true
    has_recent_node && return
    into_tools conda nodejs=22 recent-node=bin/node &&
        PATH=$(dirname "$(readlink "$TOOLS/bin/recent-node")"):$PATH && return
    say "The web console is left out: it needs Node.js 20.19, 22.12 or later (https://nodejs.org)"
}

need_postgres() {
    have initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null ||
        debian postgresql || die "PostgreSQL's server programs (initdb, postgres) are missing"
}
