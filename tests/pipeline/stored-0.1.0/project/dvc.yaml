# Settings are in params.yaml. Each stage lists its inputs, and then all the code it imports.
stages:
  load:
    cmd: python -m stages.load
    deps:
      - ${load.path}
      - stages/load.py
      - stages/__init__.py
      - nearkin.version
    params: [load, split.group]
    outs:
      - data/derived/table.npz
      - data/derived/columns.csv

  scale:
    cmd: python -m stages.scale
    deps:
      - data/derived/table.npz
      - stages/scale.py
      - stages/__init__.py
      - nearkin.version
    params: [scale]
    outs:
      - data/derived/scaled.npz
      - data/derived/scaler.json

  encode:
    cmd: python -m stages.encode
    deps:
      - data/derived/table.npz
      - data/derived/scaled.npz
      - stages/encode.py
      - stages/__init__.py
      - nearkin.version
    outs:
      - data/derived/encoded.npz
      - data/derived/mapping.json

  split:
    cmd: python -m stages.split
    deps:
      - data/derived/encoded.npz
      - data/derived/mapping.json
      - stages/split.py
      - stages/__init__.py
      - nearkin.version
    params: [split]
    outs:
      - data/derived/splits.npz

  sweep:
    cmd: python -m stages.sweep
    deps:
      - data/derived/encoded.npz
      - data/derived/mapping.json
      - data/derived/splits.npz
      - stages/sweep.py
      - stages/__init__.py
      - nearkin.version
    params: [sweep, scale, impute]
    outs:
      - data/derived/predictions.npz
      - data/derived/tallies.npz
    plots:
      - metrics/sweep.csv:
          cache: false
          template: heatmap
          x: k
          y: split
          title: Accuracy of each split at each k

  select_k:
    cmd: python -m stages.select_k
    deps:
      - data/derived/encoded.npz
      - data/derived/mapping.json
      - data/derived/splits.npz
      - data/derived/tallies.npz
      - stages/select_k.py
      - stages/__init__.py
      - nearkin.version
    params: [select_k, sweep]
    outs:
      - data/derived/outcome.json
    metrics:
      - metrics/summary.json:
          cache: false
    plots:
      - plots/k_curve.csv:
          cache: false
          template: k_curve
          x: k
          y: score
          y_label: mean score
          title: Mean score by k

  impute:
    cmd: python -m stages.impute
    deps:
      - ${load.path}
      - data/derived/table.npz
      - data/derived/scaler.json
      - stages/impute.py
      - stages/__init__.py
      - nearkin.version
    params: [load, split.group, impute]
    outs:
      - data/derived/imputed.csv
      - data/derived/fills.npz

  evaluate:
    cmd: python -m stages.evaluate
    deps:
      - data/derived/table.npz
      - data/derived/scaler.json
      - data/derived/encoded.npz
      - data/derived/splits.npz
      - data/derived/predictions.npz
      - data/derived/outcome.json
      - data/derived/fills.npz
      - stages/evaluate.py
      - stages/__init__.py
      - nearkin.version
    params: [evaluate, sweep, scale, impute]
    outs:
      - models/model.nearkin
      - data/derived/findings.npz
    plots:
      - plots/confusion.csv:
          cache: false
          template: confusion_counts
          x: predicted
          y: actual
          title: Confusion matrix at the selected k
      - metrics/classes.csv:
          cache: false
          template: bar_horizontal
          x: F1
          y: class
          title: F1 by class at the selected k

  # This stage exists only while test.files names a file.
  test:
    foreach: ${test.files}
    do:
      cmd: python -m stages.test
      deps:
        - ${item}
        - models/model.nearkin
        - stages/test.py
        - stages/__init__.py
        - nearkin.version
      params: [test]
      outs:
        - metrics/test_details.json
      metrics:
        - metrics/test.json:
            cache: false

  report:
    cmd: python -m stages.report
    deps:
      - data/derived/table.npz
      - data/derived/tallies.npz
      - data/derived/outcome.json
      - data/derived/findings.npz
      - metrics
      - stages/report.py
      - stages/__init__.py
      - nearkin.version
    params: [load, scale, impute, split, sweep, select_k, evaluate, test]
    outs:
      - plots/k_curve.png
      - plots/heatmap.png
      - plots/confusion_fixed_k.png
      - plots/confusion_best_k.png
      - plots/scatter_3d.png
      - plots/regions.png
      - plots/report.html
