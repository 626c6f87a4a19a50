# shellcheck shell=sh
# Making a virtual environment and installing into it, for the scripts beside this one. They define `fail`.

NO_PYTHON="it needs Python 3.11 or later, with SQLite's FTS5. Install one, or name it in PYTHON."

is_recent() {
    "$1" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' >/dev/null 2>&1
}

has_fts5() {
    "$1" -I -c 'import sqlite3; sqlite3.connect(":memory:").execute("CREATE VIRTUAL TABLE t USING fts5 (x)")' 2>/dev/null
}

first_usable() {
    for candidate; do
        if is_recent "$candidate" && has_fts5 "$candidate"; then
            printf '%s\n' "$candidate"
            return
        fi
    done
    return 1
}

# uv keeps its Pythons off PATH, and may itself be missing from the PATH that a desktop gives the client.
find_python() {
    if [ -n "${PYTHON:-}" ]; then
        first_usable "$PYTHON"
    else
        first_usable python3 python3.15 python3.14 python3.13 python3.12 python3.11 python ||
            first_usable "$(uv python find --system --no-config '>=3.11' 2>/dev/null)" \
                "${UV_PYTHON_INSTALL_DIR:-${XDG_DATA_HOME:-$HOME/.local/share}/uv/python}"/cpython-*/bin/python3
    fi
}

# make_environment FOLDER. One that still works is kept, and one whose Python has gone is made again.
make_environment() {
    is_recent "$1/bin/python" && return
    python=$(find_python) || fail "$NO_PYTHON"
    "$python" -I -m venv --clear --without-pip "$1" || fail "$python could not make a virtual environment."
}

# install_into FOLDER REQUIREMENT..., by uv if there is one, else by pip.
install_into() {
    target=$1/bin/python
    shift
    if command -v uv >/dev/null; then
        uv pip install --quiet --python "$target" --compile-bytecode --reinstall-package senses-memory "$@"
    elif "$target" -I -m pip --version >/dev/null 2>&1 || "$target" -I -m ensurepip >/dev/null 2>&1; then
        "$target" -I -m pip install --quiet --disable-pip-version-check "$@"
    elif python=$(find_python) && "$python" -m pip --version >/dev/null 2>&1; then
        "$python" -m pip --python "$target" install --quiet --disable-pip-version-check "$@"
    else
        fail "this Python has no pip. Install uv, or on Debian and Ubuntu the package python3-venv."
    fi
}

# The rest is about the user's environment, which scripts/install and the marketplace's plugin share.
# It lies outside the plugin's folders, which go at each update, because a scheduled job names it.
environment_folder() {
    case ${XDG_DATA_HOME:-} in
        /*) printf '%s\n' "$XDG_DATA_HOME/senses/venv" ;;
        *) printf '%s\n' "$HOME/.local/share/senses/venv" ;;
    esac
}

# working_python FOLDER. The environment's Python, or one to make it with.
working_python() {
    if is_recent "$1/bin/python"; then printf '%s\n' "$1/bin/python"; else find_python; fi
}

# find_sources EXPRESSION... Run `find` over what is installed from the repository, which is the working folder.
find_sources() {
    find scripts/senses hooks skills cron vault ledger.yaml pyproject.toml -name __pycache__ -prune -o "$@"
}

# fingerprint REPOSITORY. A checksum of those files, as a clone changes more often than its version does.
fingerprint() (
    cd "$1" && find_sources -type f ! -name .DS_Store -exec cksum {} + | LC_ALL=C sort | cksum
)

# holds FILE LINE
holds() {
    [ -f "$1" ] && read -r held <"$1" && [ "$held" = "$2" ]
}

# is_built FOLDER FINGERPRINT
is_built() {
    holds "$1/built-from" "$2" && [ -x "$1/bin/senses" ] && is_recent "$1/bin/python"
}

# lock_environment FOLDER. Wait for any other installer, and set `waited`. The lock ends with this shell, however
# that ends. Python takes it, as macOS has no flock command.
lock_environment() {
    python=$(working_python "$1") || fail "$NO_PYTHON"
    if ! mkdir -p "${1%/*}" || ! touch "$1.lock"; then
        fail "${1%/*} cannot be written to."
    fi
    exec 9>"$1.lock"
    waited=false
    if ! "$python" -I -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX | fcntl.LOCK_NB)' 2>/dev/null; then
        # shellcheck disable=SC2034
        waited=true
        "$python" -I -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)'
    fi
}

# install_program FOLDER REPOSITORY EXTRAS. If the packages cannot be had, a program that was there goes on working.
install_program() {
    # A first install that was cut short may have left half of a package, which pip would take for the whole.
    [ ! -e "$1/unfinished" ] || rm -rf "$1"
    make_environment "$1"
    [ -x "$1/bin/senses" ] || : >"$1/unfinished"
    printf '%s\n' "$HOME/.local/bin/senses" >"$1/installed-by-senses"
    rm -f "$1/built-from"
    installed=$(fingerprint "$2")
    if ! (cd "$2" && install_into "$1" ".$3"); then
        [ ! -e "$1/unfinished" ] || rm -rf "$1"
        return 1
    fi
    rm -f "$1/unfinished"
    printf '%s\n' "$installed" >"$1/built-from"
}

# link_is_taken FOLDER. Whether ~/.local/bin/senses is some other program.
link_is_taken() {
    [ -e "$HOME/.local/bin/senses" ] && [ "$(readlink "$HOME/.local/bin/senses")" != "$1/bin/senses" ]
}

link_program() {
    mkdir -p "$HOME/.local/bin" && ln -sf "$1/bin/senses" "$HOME/.local/bin/senses"
}
