"""Where senses keeps things on a user's machine."""

import os
import zlib
from functools import cache

_NAME_CHARS = 40  # Of a vault's name, in that of its state folder.
# What opening the index takes, with its log and the log's own index.
_LEAST_ROOM = 256 * 1024
_LEAST_FILES = 8
_real = cache(os.path.realpath)


def _from_environment(variable: str, default: str) -> str:
    value = os.environ.get(variable, "")
    return value if os.path.isabs(value) else os.path.expanduser(default)


def absolute(path: str) -> str:
    """The real path of something that the user typed."""
    return os.path.realpath(os.path.expanduser(path))


def shortened(path: str) -> str:
    """The path with `~` for the home folder, which reads better and holds on another device."""
    home = _real(os.path.expanduser("~"))
    return "~" + path[len(home) :] if is_inside(path, home) and home != "/" else path


def is_inside(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies under it, judged by the text alone."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def config_dir() -> str:
    return os.path.join(_from_environment("XDG_CONFIG_HOME", "~/.config"), "senses")


def config_file() -> str:
    return os.path.join(config_dir(), "config.yaml")


def ledger_file() -> str:
    return os.path.join(config_dir(), "ledger.yaml")


def claude_dir() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def client_dir(client: str) -> str:
    """Where a coding client keeps its settings and its skills."""
    if client == "claude":
        return claude_dir()
    folder = f"~/.{client}"
    if client == "codex":
        folder = os.environ.get("CODEX_HOME") or folder
    if client == "gemini":
        folder = os.path.join(os.environ.get("GEMINI_CLI_HOME") or "~", ".gemini")
    return os.path.abspath(os.path.expanduser(folder))


def skill_references(client: str = "claude") -> list[str]:
    """The folders that may hold the skill's mode files. That of a running marketplace plugin is first."""
    folders = [os.path.join(client_dir(client), "skills", "memory", "references")]
    if plugin := os.environ.get("CLAUDE_PLUGIN_ROOT"):
        shipped = os.path.join(plugin, "skills", "memory", "references")
        if os.path.isdir(shipped):
            folders.insert(0, shipped)
    return folders


def state_home() -> str:
    """This machine's private state, created on first use."""
    return private_dir(os.path.join(_from_environment("XDG_STATE_HOME", "~/.local/state"), "senses"))


def vault_state(root: str) -> str:
    """The private state of the vault at `root`, created on first use."""
    return private_dir(state_of(root))


def state_of(root: str) -> str:
    name = os.path.basename(root)[:_NAME_CHARS]
    checksum = zlib.crc32(os.fsencode(root))
    return os.path.join(state_home(), f"{name}-{checksum:08x}")


def private_dir(path: str) -> str:
    """The folder, made if it is missing. Where nothing may be written it stays missing, and reads as empty."""
    try:
        if not os.path.isdir(path):
            os.makedirs(path, mode=0o700, exist_ok=True)
    except OSError:
        if not is_read_only(path):
            raise
    return path


def is_read_only(folder: str) -> bool:
    """Whether nothing can be saved in a folder, which need not exist yet: as in a sandbox, or on a full disk."""
    return not os.access(_nearest_present(folder), os.W_OK) or is_full(folder)


def is_full(folder: str) -> bool:
    """Whether the folder's disk has next to no room, or can hold no more files."""
    try:
        disk = os.statvfs(_nearest_present(folder))
    except OSError:
        return False
    blocks, inodes = (disk.f_bavail, disk.f_favail) if os.geteuid() else (disk.f_bfree, disk.f_ffree)
    # A file system that does not count blocks or inodes gives a total of 0.
    return (disk.f_blocks > 0 and blocks * disk.f_frsize < _LEAST_ROOM) or (disk.f_files > 0 and inodes < _LEAST_FILES)


def disk_is_full(folder: str) -> str:
    """The words for that, with no full stop."""
    return f"The disk that holds {shortened(folder)} is full"


def _nearest_present(folder: str) -> str:
    while not os.path.exists(folder):
        folder = os.path.dirname(os.path.abspath(folder))
    return folder
