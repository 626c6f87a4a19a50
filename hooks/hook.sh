#!/bin/sh
# Every hook starts here, and ends with status 0 whatever happens: status 2 would block the conversation.
# `senses install` fills in the interpreter and the folders that it imports from.
python=@PYTHON@

if [ "${SENSES_DISABLE:-0}" != 0 ] || [ ! -x "$python" ]; then
    cat >/dev/null # The client reports a hook that leaves its input unread.
    exit 0
fi

# -I keeps the project's own modules and PYTHON* variables out. -S saves reading site-packages' start-up files.
"$python" -I -S -X utf8 -c 'import sys
sys.path += sys.argv[2:]
from senses.hooks.main import main
main(sys.argv[1])' "$1" @LIBRARIES@
exit 0
