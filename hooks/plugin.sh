#!/bin/sh
# Where the hooks and the server start when senses was installed from the marketplace.
#
#   plugin.sh HOOK          run a hook
#   plugin.sh serve         run the MCP server
#   plugin.sh build         install or update the program; those two start this when it is needed
#   plugin.sh serve-late    run the server when a slow build has ended, behind install/stand_in.py
#
# Installing a plugin runs nothing, so the start of a conversation builds the program if it is missing or out of date.
repository=$CLAUDE_PLUGIN_ROOT
data=$CLAUDE_PLUGIN_DATA
wiring=$data/wiring
# A build leaves one of these two, holding a line for the user.
greeting=$data/greeting
failure=$data/failure
# This file exists while a conversation that began during the build has not been told its outcome.
# It is empty if that conversation has had no opening either.
waiting=$data/waiting-${CLAUDE_CODE_SESSION_ID:-}

# How long the start of a conversation waits for a build. The client gives up on a server after 30 seconds.
patience=${SENSES_BUILD_WAIT:-}
case $patience in '' | 0?* | *[!0-9]*) patience=20 ;; esac

# Hand over to the script that the build wrote. It is read into this shell, which saves starting another.
run_hook() {
    # shellcheck disable=SC1091
    [ ! -f "$wiring/hooks/hook.sh" ] || . "$wiring/hooks/hook.sh"
    cat >/dev/null # The client reports a hook that leaves its input unread.
    exit 0
}

# tell LINE [ANSWER]. Print a hook's answer, with the line added for the user.
tell() {
    [ -n "$1" ] || { printf '%s\n' "${2:-}" && return; }
    line=$(printf '%s' "$1" | tr -d '\000-\037' | sed 's/[\\"]/\\&/g')
    case ${2:-} in
        *'"systemMessage": "'*)
            printf '%s"systemMessage": "%s\\n%s\n' "${2%%'"systemMessage": "'*}" "$line" "${2#*'"systemMessage": "'}" ;;
        '{"'*) printf '{"systemMessage": "%s", %s\n' "$line" "${2#?}" ;;
        *) printf '{"systemMessage": "%s"}\n' "$line" ;;
    esac
}

# Load what the frequent hooks can do without.
prepare() {
    # shellcheck source=scripts/environment.sh
    . "$repository/scripts/environment.sh"
    environment=$(environment_folder)
    [ -d "$data" ] || mkdir -p "$data"
    # Reading every file takes longer than asking whether any was touched, so the last fingerprint is kept.
    kept=$data/fingerprint
    if [ -f "$kept" ] && { read -r sources && read -r place; } <"$kept" && [ "$place" = "$repository" ]; then
        [ -n "$(cd "$repository" && find_sources -cnewer "$kept" -print 2>&1)" ] || return 0
    fi
    sources=$(fingerprint "$repository")
    printf '%s\n' "$sources" "$repository" >"$kept"
}

has_program() {
    [ -x "$environment/bin/senses" ] && [ -x "$environment/bin/python" ] && [ ! -e "$environment/unfinished" ]
}

# Whether some version, if not the latest, has been set up.
can_serve() {
    has_program && [ -f "$wiring/hooks/hook.sh" ]
}

is_ready() {
    can_serve && holds "$data/built-from" "$sources"
}

fail() {
    [ -f "$failure" ] || printf '%s\n' "$1" >"$failure" # A subshell may have given the cause already.
    exit 1
}

# An older plugin must not take the program back: it could not read what the newer one has stored.
installed_is_newer() {
    has_program && "$environment/bin/python" -I -c '
import runpy, sys, senses
def numbers(version): return [int(part) for part in version.split(".")[:3]]
shipped = runpy.run_path(sys.argv[1])["__version__"]
sys.exit(numbers(senses.__version__) <= numbers(shipped))' "$repository/scripts/senses/__init__.py"
}

build() {
    lock_environment "$environment"
    # The hook and the server both start a build, and the second has only to wait for the outcome of the first.
    if is_ready || { $waited && [ -f "$failure" ]; }; then
        return
    fi
    rm -f "$failure" "$greeting" "$data/built-from"
    log=$data/build.log
    exec >"$log" 2>&1
    if ! is_built "$environment" "$sources" && ! installed_is_newer; then
        install_program "$environment" "$repository" '' ||
            fail "its packages could not be installed. Check the network; the details are in $log."
    fi
    link_is_taken "$environment" || link_program "$environment"
    line=$("$environment/bin/python" -I -X utf8 -m senses.install.first_use "$data" 9>&-) || fail "$(tail -n 1 "$log")"
    printf '%s\n' "$line" >"$greeting"
    printf '%s\n' "$sources" >"$data/built-from"
}

# await_build SECONDS. Start a build and wait that long for it. False if it is still running.
await_build() {
    if ! python=$(working_python "$environment"); then
        printf '%s\n' "$NO_PYTHON" >"$failure"
        return 0
    fi
    seconds=$1
    # An update that has failed before is not waited for again, as the program that is there still works.
    if [ -f "$failure" ] && can_serve; then
        seconds=0
    fi
    # In a session of its own, the build outlives a conversation that ends first.
    "$python" -I -c 'import os, sys; os.setsid(); os.execvp("sh", ["sh", sys.argv[1], "build"])' \
        "$repository/hooks/plugin.sh" </dev/null >/dev/null 2>&1 &
    deadline=$(($(date +%s) + seconds))
    while kill -0 $! 2>/dev/null; do
        [ "$(date +%s)" -lt "$deadline" ] || return 1
        sleep 0.2
    done
}

# How the last build went. Good news is told once.
outcome() {
    if is_ready; then
        cat "$greeting" 2>/dev/null
        rm -f "$greeting"
    else
        cause=$(cat "$failure" 2>/dev/null) || cause="it was interrupted."
        printf '%s\n' "senses could not be set up: $cause The next conversation tries again."
    fi
}

start() {
    if [ -n "${CLAUDE_ENV_FILE:-}" ]; then
        # This puts `senses` on the model's PATH, which ~/.local/bin may not be on.
        quoted=$(printf '%s' "$wiring/bin" | sed "s/'/'\\\\''/g")
        printf '%s\n' "export PATH=\"\$PATH\":'$quoted'" >>"$CLAUDE_ENV_FILE"
    fi
    if is_ready && [ ! -f "$greeting" ]; then
        run_hook start
    elif is_ready || await_build "$patience"; then
        tell "$(outcome)" "$(run_hook start)"
    else
        opening=$(run_hook start)
        printf '%s' "${opening:+opened}" >"$waiting"
        tell "senses is installing its packages in the background. Carry on: it will say when it is ready." "$opening"
    fi
}

# The first prompt after a slow build brings its outcome, and the opening if the conversation has had none.
catch_up() {
    if ! is_ready && [ ! -f "$failure" ]; then
        run_hook prompt
    elif [ -s "$waiting" ]; then
        answer=$(run_hook prompt)
    else
        answer=$(run_hook start | sed 's/"hookEventName": "SessionStart"/"hookEventName": "UserPromptSubmit"/')
    fi
    rm -f "$waiting"
    tell "$(outcome)" "$answer"
}

serve() {
    if ! is_ready && ! await_build "$patience" && ! can_serve; then
        exec "$python" -I "$repository/scripts/senses/install/stand_in.py" "$repository/skills/memory/server.md" \
            sh "$repository/hooks/plugin.sh" serve-late
    fi
    run_server
}

run_server() {
    if can_serve; then
        exec "$environment/bin/python" -E -P -m senses mcp
    fi
    serve_nothing
}

# A server with no tools, which needs no Python. The client would remember one that failed, and not start it in the
# conversations that follow, even once the cause is mended.
serve_nothing() {
    while read -r request; do
        id=$(printf '%s' "$request" | sed -nE 's/.*"id": *([0-9]+|"[^"]*").*/\1/p')
        version=$(printf '%s' "$request" | sed -nE 's/.*"protocolVersion": *("[^"]*").*/\1/p')
        case $request in
            *'"initialize"'*)
                reply='"result": {"protocolVersion": '$version', "capabilities": {"tools": {}, "resources": {}}'
                reply=$reply', "serverInfo": {"name": "senses", "version": "0"}}' ;;
            *'"tools/list"'*) reply='"result": {"tools": []}' ;;
            *'"resources/list"'*) reply='"result": {"resources": []}' ;;
            *'"resources/templates/list"'*) reply='"result": {"resourceTemplates": []}' ;;
            *'"ping"'*) reply='"result": {}' ;;
            *) reply='"error": {"code": -32601, "message": "senses is not set up."}' ;;
        esac
        [ -z "$id" ] || printf '{"jsonrpc": "2.0", "id": %s, %s}\n' "$id" "$reply"
    done
}

if [ "$1" = serve-late ]; then
    prepare
    (build </dev/null >&2) # It waits for the build that is running.
    run_server
elif [ -f "$data/uninstalled" ]; then
    [ "$1" != serve ] || serve_nothing
    cat >/dev/null
    # shellcheck disable=SC2016
    [ "$1" != start ] || tell 'senses was uninstalled. To remove its plugin too, run `claude plugin uninstall senses`.'
elif [ "$1" = serve ] || [ "$1" = build ]; then
    prepare
    "$1"
elif [ "${SENSES_DISABLE:-0}" != 0 ]; then
    cat >/dev/null
elif [ "$1" = start ]; then
    prepare
    start
elif [ "$1" = prompt ] && [ -f "$waiting" ]; then
    prepare
    catch_up
else
    run_hook "$1"
fi
