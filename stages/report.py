"""Draw the figures, and write the page."""

from nearkin.base.errors import printable, wrapped
from nearkin.evaluation.findings import Findings
from nearkin.pipeline.paths import FINDINGS, OUTCOME, REPORT, TALLIES
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_test
from nearkin.pipeline.tables import read_encoded_table
from nearkin.report.page import Run, write_report
from nearkin.report.text import answer_text
from nearkin.selection.outcome import Outcome
from nearkin.selection.tallies import Tallies

# The page lists every setting, so it depends on them all.
SECTIONS = ("load", "scale", "impute", "split", "sweep", "select_k", "evaluate", "test")

with stage_params(*SECTIONS) as params:
    outcome, findings, test = Outcome.read(OUTCOME), Findings.read(FINDINGS), read_test(params)
    write_report(
        Run(params, read_encoded_table(), Tallies.read(TALLIES), outcome, findings, test), REPORT
    )
    print(printable(wrapped(f"{answer_text(outcome)} Open {REPORT} to see why.")))
