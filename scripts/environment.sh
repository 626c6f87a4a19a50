# shellcheck shell=sh
# Making a virtual environment and installing into it, for scripts/install and scripts/test. They define `fail`.

is_recent() {
    "$1" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' >/dev/null 2>&1
}

has_fts5() {
    "$1" -I -c 'import sqlite3; sqlite3.connect(":memory:").execute("CREATE VIRTUAL TABLE t USING fts5 (x)")' 2>/dev/null
}

find_python() {
    for candidate in "${PYTHON:-python3}" python3.14 python3.13 python3.12 python3.11 python; do
        if is_recent "$candidate" && has_fts5 "$candidate"; then
            printf '%s\n' "$candidate"
            return
        fi
        [ -z "${PYTHON:-}" ] || break
    done
    return 1
}

# make_environment FOLDER. One that still works is kept, and one whose Python has gone is made again.
make_environment() {
    is_recent "$1/bin/python" && return
    python=$(find_python) || fail "it needs Python 3.11 or later, with SQLite's FTS5. Install one, or name it in PYTHON."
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
