"""What a program may see of the host. Nothing is there unless it is listed."""

import os
import sys
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from outerlayer.runner.config import Config

ROOT = Path("/outerlayer")

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
# Not all of /etc: a service's environment file, and so the runner's key, is usually kept there.
_SETTINGS = (
    "alternatives", "ca-certificates", "crypto-policies", "fonts", "gai.conf", "group", "host.conf", "hosts", "java*",
    "ld.so.*", "localtime", "mime.types", "nsswitch.conf", "os-release", "passwd", "pki/ca-trust", "pki/tls/cert*",
    "protocols", "python3*", "resolv.conf", "services", "ssl/cert*", "ssl/openssl.cnf",
)  # fmt: skip
_NOBODY = "65534"


def bubblewrap(config: Config, own: Mapping[Path, tuple[Path, bool]], cwd: Path, *, may_write: bool) -> list[str]:
    """The start of a command line. `own` maps a path inside to its place on the host, and whether it is writable."""
    shared = [*_read_only(config), *(config.folders.write if may_write else ())]
    command = ["bwrap", "--unshare-all", "--share-net", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    if os.geteuid() == 0:
        # Claude Code will not run unattended as root.
        command += ["--unshare-user", "--uid", _NOBODY, "--gid", _NOBODY]
    command += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    # Parents first, so that a folder's own mode beats its parent's.
    for path in sorted(set(shared)):
        command += ["--bind" if may_write and path in config.folders.write else "--ro-bind", str(path), str(path)]
    for path in _to_hide(config, shared):
        command += ["--tmpfs", str(path)]
    for inside, (outside, writable) in sorted(own.items()):
        command += ["--bind" if writable else "--ro-bind", str(outside), str(inside)]
    return [*command, "--remount-ro", "/", "--chdir", str(cwd), "--"]


def package_root() -> Path:
    return Path(__file__).parents[2]


def _read_only(config: Config) -> Iterator[Path]:
    yield from filter(Path.exists, map(Path, _SYSTEM))
    yield from (path for pattern in _SETTINGS for path in Path("/etc").glob(pattern) if path.exists())
    # What `outerlayer` itself needs. Of a clone, that is the packages and not what lies beside them.
    yield from map(Path, (sys.prefix, sys.base_prefix))
    yield from (path for path in map(Path, sys.path) if path.name.endswith("-packages") and path.exists())
    for name in ("outerlayer", "tasks", "webhook"):
        if (spec := find_spec(name)) and spec.origin:
            yield Path(spec.origin).parent
    yield from config.folders.read


def _to_hide(config: Config, shared: list[Path]) -> set[Path]:
    """Where other builds, saved keys and a server's data would show through a folder that is let in."""
    private = [config.state, platformdirs.user_config_path("outerlayer"), platformdirs.user_data_path("outerlayer")]
    private += map(Path, filter(None, [os.environ.get("OUTERLAYER_DATA_DIR")]))
    return {
        folder / each.resolve().relative_to(folder.resolve())
        for each in filter(Path.is_dir, private)
        for folder in shared
        if each.resolve().is_relative_to(folder.resolve())
    }
