#!/bin/sh
# Every hook starts here, and ends with status 0 whatever happens: status 2 would block the conversation.
# `senses install` fills in the interpreter, the folders that it imports from, and the vault as JSON spells it.
python=@PYTHON@
vault=@VAULT@

if [ "${SENSES_DISABLE:-0}" != 0 ] || [ ! -x "$python" ]; then
    cat >/dev/null # The client reports a hook that leaves its input unread.
    exit 0
fi

# -I keeps the project's own modules and PYTHON* variables out. -S saves reading site-packages' start-up files.
# The process is too short-lived to gain from collecting garbage, and most collections would come during its imports.
run() {
    "$python" -I -S -X utf8 -c 'import gc, sys
gc.disable()
sys.path += sys.argv[2:]
from senses.hooks.main import main
main(sys.argv[1])' "$1" @LIBRARIES@
}

case ${XDG_STATE_HOME:-} in
    /*) state=$XDG_STATE_HOME ;;
    *) state=$HOME/.local/state ;;
esac

# field KEY. Sets `value` to the first text under this key in `start`. False if there is none, or if JSON has escaped it.
field() {
    case $start in *\"$1\"*\"*\"*) ;; *) return 1 ;; esac
    value=${start#*\""$1"\"*\"}
    value=${value%%\"*}
    case $value in '' | *\\*) return 1 ;; esac
}

# Whether a shell line is one command that only reads. Any other needs a snapshot, or would be blamed for what the
# person has saved since the last.
only_reads() {
    line=${start#*\"command\"*\"}
    case $line in *'>'* | *'&'* | *';'* | *'|'* | *'\n'* | *'$('* | *'<('* | *'`'*) return 1 ;; esac
    case $line in 'sed '*' -i'* | *--output*) return 1 ;; esac
    case $line in 'grep '* | 'rg '* | 'cat '* | 'ls '* | 'ls"'* | 'sed -n '* | 'git diff'* | 'git status'*) ;; *) return 1 ;; esac
}

# The check of changes needs Python before a commit, before a turn's first call that may write, and where rules have
# patterns, before every such call. hooks/tracking.py leaves the two files that say so.
needs_a_snapshot() {
    case $1 in *commit*) return 0 ;; esac
    ! only_reads || return 1
    for folder in "$state"/senses/*/conversations/"$session".changes; do
        [ ! -e "$folder/new-turn" ] && [ ! -e "$folder/has-rules" ] || return 0
    done
    return 1
}

# The hold runs before every shell line, so Python starts only for a line with the words of a listed command.
# The index keeps those as shell patterns, made of letters, digits and stars.
may_be_held() {
    patterns=$(cat "$state"/senses/*/held-commands 2>/dev/null)
    [ -n "$patterns" ] || return 1
    [ ${#1} -lt 10000 ] || return 0 # The shell is slow at matching long text.
    set -f # No file name is expanded after this.
    for pattern in $patterns; do
        # shellcheck disable=SC2254
        case $1 in $pattern) return 0 ;; esac
    done
    return 1
}

# Whether the edited file lies in this project, and not behind a link or in another repository inside it.
is_edit_in() {
    field file_path || field notebook_path || return 1
    place=$value
    case $place in */../*) return 1 ;; /*) ;; *) field cwd && place=$value/$place || return 1 ;; esac
    # Outside git, the project follows the model's `cd`.
    [ -e "$1/.git" ] || { field cwd && [ "$value" -ef "$1" ]; } || return 1
    until [ "$place" -ef "$1" ]; do
        case $place in /*) ;; *) return 1 ;; esac
        { [ ! -e "$place/.git" ] && [ ! -L "$place" ]; } || return 1
        place=${place%/*}
    done
}

# Python starts before an edit only if some note has patterns, and not in a project that it has found to have none.
# It lists those under the edition of the routes that it saw, so a rule that is written later ends the list.
may_break_a_rule() {
    has_patterns=1
    for published in "$state"/senses/*/held-edits; do
        { [ -s "$published" ] && read -r edition <"$published"; } || continue
        has_patterns=0
        list=${published%/*}/conversations/$session.without-rules
        [ -f "$list" ] || continue
        {
            read -r seen && [ "$seen" = "$edition" ] && while IFS= read -r project; do
                ! is_edit_in "$project" || return 1
            done
        } <"$list"
    done
    return $has_patterns
}

# Whether a shell line may put text of its own into a file.
may_spell_a_file() {
    case $1 in *'<<'* | *echo* | *printf*) ;; *) return 1 ;; esac
    case $1 in *'>'* | *tee*) ;; *) return 1 ;; esac
}

needs_the_hold() {
    start=$(printf '%.2000s' "$1")
    field session_id && session=$value || session=
    for due in "$state"/senses/*/scans-due/"$session".*; do
        [ ! -e "$due" ] || return 0 # Until that scan ends, the lists of rules may be behind.
    done
    field tool_name || value=
    case $value in
        Edit | MultiEdit | Write | NotebookEdit | apply_patch | replace | write_file) may_break_a_rule ;;
        *) needs_a_snapshot "$1" || { may_spell_a_file "$1" && may_break_a_rule; } || may_be_held "$1" ;;
    esac
}

# The marketplace's plugin cannot name the vault in a path rule, so it sends every file here to be sorted.
may_be_guarded() {
    printf '%s' "$1" | LC_ALL=C grep -F -e "$vault/" -e /skills/memory/references/ >/dev/null
}

if [ "$1" = file ]; then
    input=$(cat)
    if may_be_guarded "$input"; then
        printf '%s' "$input" | run guard
    fi
elif [ "$1" = hold ]; then
    input=$(cat)
    if needs_the_hold "$input"; then
        printf '%s' "$input" | run hold
    fi
else
    run "$1"
fi
exit 0
