"""Running `senses` in a fork of a process that has imported it already.

Most of a short command's time goes on imports, and the MCP server's take over a second. A fork is still a process of
its own: it runs `senses.__main__` with the caller's arguments, environment, working folder and standard streams.
It cannot show how the interpreter starts or what a command imports, so tests of those start a fresh one.

This file is also a script, which uses only the standard library until it serves:

    warm.py serve DESCRIPTOR           the warm process, which listens on an inherited socket
    warm.py run ADDRESS ARGUMENT...    stands in for `python -m senses ARGUMENT...`
"""

import atexit
import functools
import gc
import importlib
import json
import os
import pkgutil
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress

_starting = threading.Lock()


def run(arguments, *, stdin, cwd, env, timeout):
    """Like `subprocess.run` of `python -m senses`, with text streams and captured output."""
    with _text_file() as given, _text_file() as output, _text_file() as errors:
        given.write(stdin)
        given.seek(0)
        descriptors = [given.fileno(), output.fileno(), errors.fileno()]
        status = _ask(_address(), arguments, descriptors, os.path.abspath(cwd or "."), env, timeout)
        output.seek(0)
        errors.seek(0)
        return subprocess.CompletedProcess(arguments, status, output.read(), errors.read())


def command():
    """The words to use for `python -m senses` where a library starts the process."""
    return [sys.executable, "-I", "-S", __file__, "run", _address()]


def _text_file():
    return tempfile.TemporaryFile("w+", encoding="utf-8")


def _address():
    with _starting:
        return _start()


@functools.cache
def _start():
    """Start this worker's warm process. It ends when its stdin closes, so it cannot outlive the worker."""
    folder = tempfile.TemporaryDirectory(dir="/tmp")  # A socket's path must be short.
    address = os.path.join(folder.name, "socket")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        process = subprocess.Popen(
            [sys.executable, "-P", __file__, "serve", str(listener.fileno())],
            stdin=subprocess.PIPE,
            cwd=folder.name,
            env={"HOME": folder.name, "LANG": "C.UTF-8"},
            pass_fds=[listener.fileno()],
        )

    @atexit.register
    def stop():
        process.communicate()
        folder.cleanup()

    return address


def _ask(address, arguments, descriptors, cwd, env, timeout=None):
    """Have one command run, and give its exit status. Hanging up before then kills it."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"."], descriptors)
        request = {"arguments": arguments, "cwd": cwd, "env": {name: os.fspath(env[name]) for name in env}}
        connection.sendall(json.dumps(request).encode() + b"\n")
        connection.settimeout(timeout)
        return int(connection.recv(16))


def _serve(listener):
    """Returns only in a fork, with the connection that the fork is to answer."""
    # Not the whole library: numpy starts threads, which a fork would lose.
    for name in ("senses.cli", "senses.server"):
        for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
            importlib.import_module(module.name)
    for modules in importlib.import_module("senses.cli.main").COMMANDS.values():
        for name in modules:
            importlib.import_module(name)
    gc.freeze()  # Or a fork's first collection would copy every page.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The system reaps the forks.
    while True:
        ready, _, _ = select.select([listener, sys.stdin], [], [])
        if sys.stdin in ready:
            os._exit(0)
        connection, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return connection
        connection.close()


def _answer(connection):
    """Fork once more, since only a parent can learn how a process ended."""
    _, descriptors, _, _ = socket.recv_fds(connection, 1, 3)
    with connection.makefile() as lines:
        request = json.loads(lines.readline())
    child = os.fork()
    if child == 0:
        connection.close()
        _become_senses(descriptors, **request)
        return

    def kill_on_hang_up():
        connection.recv(1)
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)

    threading.Thread(target=kill_on_hang_up, daemon=True).start()
    _, status = os.waitpid(child, 0)
    try:
        connection.sendall(str(os.waitstatus_to_exitcode(status)).encode())
    finally:
        os._exit(0)


def _become_senses(descriptors, arguments, cwd, env):
    for standard, descriptor in enumerate(descriptors):
        os.dup2(descriptor, standard)
        os.close(descriptor)
    # The old objects remember what kind of file they were opened on.
    sys.stdin = os.fdopen(0, errors="surrogateescape", newline="\n", closefd=False)
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, closefd=False)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    sys.argv = ["senses", *arguments]
    runpy.run_module("senses", run_name="__main__")


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        _answer(_serve(socket.socket(fileno=int(sys.argv[2]))))
    else:
        sys.exit(_ask(sys.argv[2], sys.argv[3:], [0, 1, 2], os.getcwd(), os.environ))
