"""Tell one build of nearkin from another."""

import hashlib
from pathlib import Path

from nearkin import __version__

PACKAGE = Path(__file__).parent


def digest(folder: Path) -> str:
    """Return a short hash of the code and page templates in a folder and those directly in it."""
    paths = sorted(p for glob in ("*.py", "*/*.py", "*/*.html") for p in folder.glob(glob))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


def build_id() -> str:
    """Return the version with a hash, since installs from git may differ and share a number."""
    return f"{__version__}+{digest(PACKAGE)}"
