"""Open a page in a real browser."""

import json
import os
import re
import shutil
import subprocess
from urllib.parse import unquote

import pytest

# A page allows no scripts, so a frame of the width under test holds it, and its parent measures.
HARNESS = """<iframe src="page.html" width="{width}" style="border: 0"></iframe><script>
onload = () => {{
  const page = frames[0].document;
  document.body.textContent = JSON.stringify({{
    spill: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    images: [...page.images].map(image => image.naturalWidth),
    scripts: page.scripts.length,
    text: encodeURIComponent(page.body.innerText),
  }});
}};
</script>"""


def browse(page, folder, action):
    names = ["chromium", "chromium-browser", "google-chrome"]
    if not (browser := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not installed")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync allow-file-access-from-files"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " no-sandbox"
    options = [f"--{flag}" for flag in [*flags.split(), f"user-data-dir={folder}/profile", action]]
    command = [browser, *options, page.as_uri()]
    return subprocess.run(command, capture_output=True, text=True, timeout=120).stdout


def measured(page, folder, width):
    shutil.copy(page, folder / "page.html")
    (folder / "harness.html").write_text(HARNESS.format(width=width))
    dom = browse(folder / "harness.html", folder, "dump-dom")
    found = json.loads(re.search(r'\{"spill".*\}', dom)[0])
    return found | {"text": unquote(found["text"])}


def n_printed_pages(page, folder):
    browse(page, folder, f"print-to-pdf={folder}/page.pdf")
    return len(re.findall(rb"/Type /Page\b", (folder / "page.pdf").read_bytes()))
