"""Pango, the system library that PDF output needs. Run this module to install it."""

import io
import os
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from importlib import import_module
from types import ModuleType

from reportgen.errors import PdfUnavailableError

# By package manager, in the order they are looked for.
_COMMANDS = {
    "apt-get": [
        "apt-get update",
        "apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    ],
    "dnf": ["dnf install -y pango"],
    "yum": ["yum install -y pango"],
    "zypper": ["zypper install -y libpango-1_0-0 libharfbuzz-subset0"],
    "apk": ["apk add pango harfbuzz-subset"],
    "pacman": ["pacman -S --needed --noconfirm pango"],
    "brew": ["brew install pango"],
}
_WINDOWS = "install MSYS2 from msys2.org and in its shell run: pacman -S mingw-w64-x86_64-pango"


def load_weasyprint() -> ModuleType:
    try:
        # WeasyPrint prints its own advice, which would mix with the scoreboard.
        with redirect_stdout(io.StringIO()):
            return import_module("weasyprint")
    except OSError as error:
        raise PdfUnavailableError(
            f"PDF output needs the Pango library, which did not load. To get it, {advice()}\n"
            "The other formats work without it: pass --format html,json."
        ) from error


def advice() -> str:
    if sys.platform == "win32":
        return _WINDOWS
    commands = _commands("sudo")
    if not commands:
        return "install the package 'pango' with your system's package manager."
    if sys.platform == "darwin":
        # Homebrew's folder is not on the loader's path on Apple silicon.
        commands.append('export DYLD_FALLBACK_LIBRARY_PATH="$(brew --prefix)/lib"')
    return f"run:\n    {' && '.join(commands)}"


def _commands(sudo: str) -> list[str]:
    manager = "brew" if sys.platform == "darwin" else next(filter(shutil.which, _COMMANDS), None)
    if manager is None or sys.platform == "win32":
        return []
    prefix = "" if manager == "brew" or os.geteuid() == 0 else f"{sudo} "
    return [prefix + command for command in _COMMANDS[manager]]


def _loads() -> bool:
    # In a new process, since a failed import leaves WeasyPrint half loaded.
    probe = subprocess.run([sys.executable, "-c", "import weasyprint"], capture_output=True)
    return probe.returncode == 0


def install() -> int:
    """Install Pango if it is missing and that needs no password. The exit status."""
    if _loads():
        return 0
    for command in _commands("sudo -n"):
        print(f"Installing Pango for PDF output: {command}", file=sys.stderr)
        words = command.split()
        if not shutil.which(words[0]) or subprocess.run(words).returncode:
            break
    if _loads():
        return 0
    print(f"PDF output needs the Pango library. To get it, {advice()}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(install())
