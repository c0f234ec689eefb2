"""The pipeline's stages. DVC runs each as `python -m stages.NAME`, from the project's root."""

import atexit
import gc
import sys
from pathlib import Path

# A queued or temporary experiment runs in a copy of the project. It must use that copy's code,
# not the workspace's, which an editable install points to.
if Path("src/nearkin").is_dir():
    sys.path.insert(0, str(Path("src").resolve()))

# On a small table a stage is mostly imports, which Python would keep searching for garbage.
gc.set_threshold(200_000)
atexit.register(gc.freeze)
