load:
  path: data/raw/Iris.csv  # a CSV, workbook, Parquet or ARFF file
  target: Species          # the column to predict: its name, its number, first or last
  task: null               # classes or numbers; null decides from the target
  drop: [Id]               # columns to leave out
  keep: []                 # columns to use although they look like ids or row counters
  show: []                 # columns, such as an address, to show with each neighbour
  categorical: []          # columns of numbers that are really categories
  dates: []                # columns of dates that were not recognised, such as 45322
  text: []                 # columns of free text, whose words count
  date_format: null        # such as "%d/%m/%Y", where the dates alone cannot show it
  missing: []              # values that mean missing: [-999], or by column {Glucose: [0]}
  not_missing: []          # values that are real: [None, -99], or by column {region: [NA]}
  percent: fraction        # 3% is 0.03 as a fraction, and 3 as a number
  merge: slips             # the spellings that are one category: slips, case or none
  sheet: null              # the worksheet; null, here and below, is worked out from the file
  skip: null               # how many rows lie above the table
  header: null             # true or false
  separator: null          # one character, tab or space
  decimal: null            # point or comma
  encoding: null           # such as cp1251

scale:
  method: minmax           # minmax, standard, robust or none

impute:
  k: 5                     # how many donors fill a missing value

split:
  method: repeated         # repeated, kfold or leave_one_out
  n_splits: 10             # for kfold, a multiple of n_folds; null takes fewer of a large table
  test_size: 0.3           # the share that repeated holds out
  n_folds: 5               # the folds in each repeat of kfold
  stratify: true           # keep each class's, or band's, share the same on both sides
  group: null              # a column whose groups stay on one side; duplicates; false; null decides
  time: null               # a column to split forward in time by; row; false; null decides
  gap: 0                   # between training and validation, in time: rows, or such as 14d
  seed: 0                  # any whole number, from 0

sweep:
  variants: [plain]        # any of plain, learned and adjusted
  k_min: 1                 # the smallest k to try
  k_max: 15                # the largest
  k_step: 1                # 2 gives odd k, and auto takes longer steps past 15
  distances: [euclidean]   # euclidean, manhattan, minkowski, chebyshev, hamming, cosine; null decides
  p: 2                     # the exponent of minkowski, from 1
  weights: [uniform]       # uniform, distance, triangular; null decides
  class_weight: null       # what missing a class costs, as in {Yes: 5}; or balanced
  log_target: null         # true learns ratios, as suit prices; null tries both on a skewed target
  boost: null              # true adds trees to the trend; null tries both on a large table
  ties: shared             # shared, or first for the textbook rule

select_k:
  score: null              # accuracy, balanced_accuracy, f1_macro, roc_auc, average_precision,
                           # log_loss or brier; for numbers rmse, mse, mae, r2, rmsle or mape;
                           # null takes the first
  rule: best               # best, or one_std_err for the largest k that is as good

evaluate:
  fixed_k: 5               # a confusion matrix at this k, as well as at the selected k
  by: []                   # columns to give the scores by, for each of their values
  compare: []              # other models to score on the same splits: linear, forest, boosting

test:
  files: []                # one labelled file to score the final model on: [data/raw/test.csv]
