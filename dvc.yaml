# Settings are in params.yaml. Each stage lists its inputs, and then the packages it imports.
stages:
  load:
    cmd: python -m stages.load
    deps: [
      "${load.path}",
      stages/load.py, stages/__init__.py, src/nearkin/__init__.py, src/nearkin/base,
      src/nearkin/params, src/nearkin/data, src/nearkin/pipeline, src/nearkin/neighbors,
      src/nearkin/splits, src/nearkin/geometry, src/nearkin/model, src/nearkin/selection,
      src/nearkin/files, src/nearkin/columns,
    ]
    params: [load, split.group, split.time, sweep.variants]
    outs: [data/derived/table.parquet, data/derived/about.npz, data/derived/columns.csv]

  split:
    cmd: python -m stages.split
    deps: [
      data/derived/table.parquet, data/derived/about.npz,
      stages/split.py, stages/__init__.py, src/nearkin/__init__.py, src/nearkin/base,
      src/nearkin/params, src/nearkin/data, src/nearkin/pipeline, src/nearkin/neighbors,
      src/nearkin/splits, src/nearkin/selection,
    ]
    params: [split, sweep.variants, select_k.score]
    outs: [data/derived/splits.npz, data/derived/needed.json]

  scale:
    cmd: python -m stages.scale
    deps: [
      data/derived/table.parquet, data/derived/about.npz, data/derived/splits.npz,
      stages/scale.py, stages/__init__.py, src/nearkin/__init__.py, src/nearkin/base,
      src/nearkin/params, src/nearkin/data, src/nearkin/pipeline, src/nearkin/splits,
      src/nearkin/geometry,
    ]
    params: [scale]
    outs: [data/derived/factors.npz, data/derived/scaler.json]

  encode:
    cmd: python -m stages.encode
    deps: [
      data/derived/table.parquet, data/derived/about.npz,
      stages/encode.py, stages/__init__.py, src/nearkin/__init__.py, src/nearkin/base,
      src/nearkin/params, src/nearkin/data, src/nearkin/pipeline,
    ]
    outs: [data/derived/encoded.npz, data/derived/mapping.json]

  sweep:
    cmd: python -m stages.sweep
    deps: [
      data/derived/encoded.npz, data/derived/mapping.json, data/derived/splits.npz,
      data/derived/factors.npz, data/derived/needed.json,
      stages/sweep.py, stages/__init__.py, src/nearkin/__init__.py, src/nearkin/base,
      src/nearkin/params, src/nearkin/data, src/nearkin/pipeline, src/nearkin/neighbors,
      src/nearkin/splits, src/nearkin/geometry, src/nearkin/model, src/nearkin/selection,
      src/nearkin/files/__init__.py, src/nearkin/files/cells.py, src/nearkin/files/write.py,
    ]
    params: [sweep, scale, impute]
    outs: [data/derived/predictions.npz, data/derived/tallies.npz]
    plots:
      - metrics/sweep.csv:
          cache: false
          template: heatmap
          x: k
          y: split
          title: Each split's score at each k

  select_k:
    cmd: python -m stages.select_k
    deps: [
      data/derived/encoded.npz, data/derived/mapping.json, data/derived/splits.npz,
      data/derived/factors.npz, data/derived/tallies.npz, data/derived/predictions.npz,
      stages/select_k.py, stages/__init__.py, src/nearkin/__init__.py, src/nearkin/base,
      src/nearkin/params, src/nearkin/data, src/nearkin/pipeline, src/nearkin/neighbors,
      src/nearkin/splits, src/nearkin/geometry, src/nearkin/model, src/nearkin/selection,
      src/nearkin/files/__init__.py, src/nearkin/files/cells.py, src/nearkin/files/write.py,
    ]
    params: [select_k, sweep.class_weight, split.time]
    outs: [data/derived/outcome.json, data/derived/trials.npz]
    metrics:
      - metrics/summary.json:
          cache: false
    plots:
      - plots/k_curve.csv:
          cache: false
          template: k_curve
          x: k
          y: score
          title: Mean score by k, and the baseline

  impute:
    cmd: python -m stages.impute
    deps: [
      "${load.path}", data/derived/about.npz, data/derived/encoded.npz, data/derived/mapping.json,
      data/derived/scaler.json,
      stages/impute.py, stages/__init__.py, src/nearkin/__init__.py, src/nearkin/base,
      src/nearkin/params, src/nearkin/data, src/nearkin/pipeline, src/nearkin/neighbors,
      src/nearkin/splits, src/nearkin/geometry, src/nearkin/model, src/nearkin/selection,
      src/nearkin/files, src/nearkin/columns,
    ]
    params: [load, split.group, split.time, impute]
    outs: [data/derived/imputed.csv, data/derived/fills.npz]

  evaluate:
    cmd: python -m stages.evaluate
    deps: [
      "${load.path}", data/derived/about.npz, data/derived/encoded.npz, data/derived/mapping.json,
      data/derived/splits.npz, data/derived/scaler.json, data/derived/factors.npz,
      data/derived/tallies.npz, data/derived/predictions.npz, data/derived/outcome.json,
      data/derived/trials.npz, data/derived/fills.npz,
      stages/evaluate.py, stages/__init__.py, src/nearkin/__init__.py, src/nearkin/base,
      src/nearkin/params, src/nearkin/data, src/nearkin/pipeline, src/nearkin/neighbors,
      src/nearkin/splits, src/nearkin/geometry, src/nearkin/model, src/nearkin/selection,
      src/nearkin/explanation, src/nearkin/files, src/nearkin/columns, src/nearkin/evaluation,
    ]
    params: [evaluate, load, split.group, split.time, sweep.class_weight]
    outs: [
      models/model.nearkin, data/derived/findings.npz, data/derived/validation.csv,
      metrics/cutoffs.csv, metrics/by.csv, metrics/compare.csv,
    ]
    plots:
      - plots/predictions.csv:
          cache: false
          template: charts
          x: x
          y: y
          title: Validation predictions at the selected k
      - metrics/features.csv:
          cache: false
          template: shares
          x: share
          y: feature
          title: Each column's share of the distance
      - plots/confusion.csv:
          cache: false
          template: confusion_counts
          x: predicted
          y: actual
          title: Confusion matrix at the selected k, by class or band
      - metrics/classes.csv:
          cache: false
          template: bar_horizontal
          x: F1
          y: class
          title: F1 at the selected k, by class or band

  # This stage exists only while test.files names a file.
  test:
    foreach: ${test.files}
    do:
      cmd: python -m stages.test
      deps: [
        "${item}", models/model.nearkin, data/derived/outcome.json,
        stages/test.py, stages/__init__.py, src/nearkin/__init__.py, src/nearkin/base,
        src/nearkin/params, src/nearkin/data, src/nearkin/pipeline, src/nearkin/neighbors,
        src/nearkin/splits, src/nearkin/geometry, src/nearkin/model, src/nearkin/selection,
        src/nearkin/files, src/nearkin/columns, src/nearkin/evaluation,
      ]
      params: [test]
      outs: [metrics/test_details.json]
      metrics:
        - metrics/test.json:
            cache: false

  # It depends on the whole metrics folder, since the test scores are not always there.
  report:
    cmd: python -m stages.report
    deps: [
      data/derived/about.npz, data/derived/encoded.npz, data/derived/mapping.json,
      data/derived/tallies.npz, data/derived/outcome.json, data/derived/findings.npz, metrics,
      stages/report.py, stages/__init__.py, src/nearkin/__init__.py, src/nearkin/base,
      src/nearkin/params, src/nearkin/data, src/nearkin/pipeline, src/nearkin/splits,
      src/nearkin/explanation, src/nearkin/selection, src/nearkin/evaluation, src/nearkin/report,
    ]
    params: [load, scale, impute, split, sweep, select_k, evaluate, test]
    outs: [
      plots/report.html, plots/k_curve.png, plots/heatmap.png, plots/variants.png,
      plots/features.png, plots/effects.png, plots/predictions.png, plots/confusion_fixed_k.png,
      plots/confusion_best_k.png, plots/scatter_3d.png, plots/regions.png,
    ]
