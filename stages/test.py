"""Score the final model, once, on a labelled file that took no part in choosing it."""

from pathlib import Path

from nearkin.base.atomic import write_json
from nearkin.base.errors import check_lines, tell, wrapped
from nearkin.evaluation.held_out import score_file
from nearkin.model.file import read_model
from nearkin.pipeline.paths import MODEL, OUTCOME, TEST_DETAILS, TEST_SCORES
from nearkin.pipeline.stage import stage_params
from nearkin.selection.outcome import Outcome

with stage_params("test") as params:
    model, outcome = read_model(MODEL), Outcome.read(OUTCOME)
    scores, details = score_file(model, outcome, Path(params.test.files[0]))
    write_json(scores, TEST_SCORES)
    write_json(details, TEST_DETAILS)
    print(wrapped(details["sentence"]))
    tell(*check_lines(details["checks"]))
