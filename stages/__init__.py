"""The pipeline's stages. DVC runs each as `python -m stages.NAME`, from the project's root."""

import sys
from pathlib import Path

# A queued or temporary experiment runs in a copy of the project. It must use that copy's code,
# not the workspace's, which an editable install points to.
if Path("src/nearkin").is_dir():
    sys.path.insert(0, str(Path("src").resolve()))
