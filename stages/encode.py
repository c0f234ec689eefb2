"""Give each class and category a code, since the search works on numbers."""

from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.tables import as_numbers, read_loaded, write_encoded

with stage_params():
    loaded = read_loaded()

    # On Iris: {"Iris-setosa": 1, "Iris-versicolor": 2, "Iris-virginica": 3}
    codes = {loaded.target: {name: code for code, name in enumerate(loaded.classes, start=1)}}
    for feature in loaded.features:
        codes[feature.name] = {name: code for code, name in enumerate(feature.categories)}

    columns = {name: as_numbers(cells, codes[name]) for name, cells in loaded.columns.items()}
    write_encoded(loaded, columns, codes)
