"""Tell one build of nearkin from another."""

import hashlib
from pathlib import Path

__version__ = "0.3.0"

PACKAGE = Path(__file__).parents[1]


def text_hash(content: bytes) -> str:
    """Return a short hash that ignores line ends, which git and editors may convert."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:12]


def digest(folder: Path) -> str:
    """Return a short hash of the code and page templates in a folder and those directly in it."""
    paths = sorted(p for glob in ("*.py", "*/*.py", "*/*.html") for p in folder.glob(glob))
    return text_hash(b"".join(path.read_bytes() for path in paths))


def build_id() -> str:
    """Return the version with a hash, since installs from git may differ and share a number."""
    return f"{__version__}+{digest(PACKAGE)}"
