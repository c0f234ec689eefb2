"""Draw the figures, and write the page."""

from nearkin.archive import read_arrays
from nearkin.files import atomic_write, read_json, write_text
from nearkin.pipeline import paths
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_table
from nearkin.report.figures import draw_figures
from nearkin.report.findings import Findings
from nearkin.report.page import Run, report_html
from nearkin.report.text import wrapped
from nearkin.selection.outcome import Outcome
from nearkin.selection.plan import Plan
from nearkin.selection.scores import score

# The page lists every setting, so it depends on them all.
SECTIONS = ("load", "scale", "impute", "split", "sweep", "select_k", "evaluate", "test")

with stage_params(*SECTIONS) as params:
    table, plan, findings = read_table(), Plan.of(params), Findings.read(paths.FINDINGS)
    outcome = Outcome(**read_json(paths.OUTCOME))
    scores = score(read_arrays(paths.TALLIES)["by_split"], outcome.score)
    test = read_json(paths.TEST_DETAILS) if params.test.files else None
    if test is None:  # DVC leaves the outputs of a stage that is gone, and they would go stale.
        paths.TEST_SCORES.unlink(missing_ok=True)
        paths.TEST_DETAILS.unlink(missing_ok=True)

    figures = draw_figures(scores, plan, outcome, findings, table.features, table.classes)
    for name in figures.keys() - {"comparison"}:  # That one is not always drawn.
        with atomic_write(paths.PLOTS / f"{name}.png") as file:
            file.write(figures[name])
    run = Run(params, table, plan, outcome, scores.mean(axis=0), findings, test)
    write_text(report_html(run, figures), paths.REPORT)
    print(wrapped(f"{outcome.sentence()} Open {paths.REPORT} to see why."))
