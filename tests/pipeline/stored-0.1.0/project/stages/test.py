"""Score the final model, once, on a labelled file that took no part in choosing it."""

from pathlib import Path

from nearkin.files import write_json
from nearkin.model.file import read_model
from nearkin.model.score import score_file
from nearkin.pipeline.paths import MODEL, TEST_DETAILS, TEST_SCORES
from nearkin.pipeline.stage import stage_params

with stage_params("test") as params:
    result = score_file(read_model(MODEL), Path(params.test.files[0]))
    accuracy = result["scores"]["accuracy"]
    write_json({"accuracy": accuracy, "error": round(1 - accuracy, 12)}, TEST_SCORES)
    write_json(result, TEST_DETAILS)
    print(f"The model got {result['n_right']:,} of {result['n_rows']:,} labelled test rows right.")
