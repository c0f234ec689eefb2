# Trees of the north plot.
load:
  path: data/raw/trees.csv # a CSV, xlsx or Parquet file
  target: kind             # the column to predict: its name, its number, first or last
  drop: [price?]           # columns to leave out
  keep: []                 # columns to use although they look like ids, text or dates
  categorical: [zone]      # columns of numbers that are really categories
  missing: {girth: ['-999']} # values that mean a gap: [-999], or by column {Glucose: [0]}

scale:
  method: standard         # minmax, standard, robust or none

impute:
  k: 5                     # how many donors fill a gap

split:
  method: repeated         # repeated, kfold or leave_one_out
  n_splits: 10             # for kfold, a multiple of n_folds
  test_size: 0.3           # the share that repeated holds out
  n_folds: 5               # the folds in each repeat of kfold
  stratify: true           # keep each class's share the same on both sides
  group: null              # a column whose groups stay on one side, or duplicates
  seed: 2                  # any whole number, from 0

sweep:
  k_min: 1                 # the smallest k to try
  k_max: 21                # the forester asked for more
  k_step: 1                # 2 gives odd k
  distances: [minkowski]   # any of euclidean, manhattan, minkowski, chebyshev, hamming
  weights: [uniform]       # uniform, distance or both
  class_weight: null       # null, or balanced to give every class the same say
  ties: shared             # shared, or first for the textbook rule

select_k:
  score: accuracy          # accuracy, balanced_accuracy or f1_macro
  rule: best               # best, or one_std_err for the largest k that is as good

evaluate:
  fixed_k: 5               # a confusion matrix at this k, as well as at the selected k

test:
  files: []                # one labelled file to score the final model on: [data/raw/test.csv]
