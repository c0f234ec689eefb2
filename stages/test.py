"""Score the final model, once, on a labelled file that took no part in choosing it."""

from pathlib import Path

from nearkin.base.atomic import write_json
from nearkin.evaluation.held_out import score_file
from nearkin.model.file import read_model
from nearkin.pipeline.paths import MODEL, TEST_DETAILS, TEST_SCORES
from nearkin.pipeline.stage import stage_params

with stage_params("test") as params:
    scores, details = score_file(read_model(MODEL), Path(params.test.files[0]))
    write_json(scores, TEST_SCORES)
    write_json(details, TEST_DETAILS)
    print(details["sentence"])
