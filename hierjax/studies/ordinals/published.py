"""The results of Coopmans et al., from the files at github.com/CasCoopmans/second_blue_ball."""

import math
from typing import NamedTuple

from hierjax.studies.ordinals.paper import Cell

SIMULATIONS = 100
METRICS = ("hierarchical", "linear", "absence_correct")
VECTOR_LENGTHS = {
    "full": (1.976, 2.094, 2.319, 2.392, 2.517, 2.659, 2.535, 2.679, 2.496, 3.304),
    "reduced": (1.184, 1.271, 1.385, 1.306, 1.428, 1.571, 2.387, 2.563, 2.238, 3.024),
}
"""Of the authors' word2vec vectors, in the order of `trials.WORDS`. They identify the vectors."""

# The cell; then the mean and SD of each metric, in percent, where the authors recorded it.
_TABLE = """
ambiguous             100   0 onehot    0.0  0.0  76.2  6.4  96.5  3.5
extrapolation         500   0 onehot   12.6  9.2   nan  nan  26.7 34.3
extrapolation         500   0 reduced  12.7  5.4   nan  nan   7.4 18.8
extrapolation         500   0 full     10.7  5.9   nan  nan  23.8 15.3
extrapolation_random  500   0 onehot   17.3  6.0   nan  nan  15.4 20.2
hierarchical          100   0 onehot   41.5  7.6   nan  nan  85.6  7.0
hierarchical          200   0 onehot   57.1  8.1   nan  nan  93.9  4.2
hierarchical          300   0 onehot   73.4  6.8   nan  nan  98.4  2.0
hierarchical          400   0 onehot   84.6  5.1   nan  nan  99.7  1.0
hierarchical          500   0 onehot   92.0  4.2   nan  nan  99.9  0.3
hierarchical          600   0 onehot   96.2  3.1   nan  nan 100.0  0.0
hierarchical          700   0 onehot   97.5  2.3   nan  nan 100.0  0.0
hierarchical          800   0 onehot   98.5  1.9   nan  nan 100.0  0.0
hierarchical          900   0 onehot   99.1  1.5   nan  nan 100.0  0.0
hierarchical         1000   0 onehot   99.4  1.3   nan  nan 100.0  0.0
interpolation         500   0 onehot   13.9 13.1   nan  nan  74.4 35.7
interpolation         500   0 reduced  22.2 12.4   nan  nan  64.4 37.4
interpolation         500   0 full     23.8 12.7   nan  nan  74.7 27.4
interpolation_random  500   0 onehot   17.5  5.9   nan  nan  12.5 20.2
linear                100   0 onehot    nan  nan  78.6  6.9  84.7  6.2
linear                200   0 onehot    nan  nan  97.2  3.2  97.6  2.4
linear                300   0 onehot    nan  nan  99.8  0.7  99.9  0.5
linear                400   0 onehot    nan  nan 100.0  0.4 100.0  0.0
linear                500   0 onehot    nan  nan 100.0  0.0 100.0  0.0
linear                600   0 onehot    nan  nan 100.0  0.0 100.0  0.0
linear                700   0 onehot    nan  nan 100.0  0.0 100.0  0.0
linear                800   0 onehot    nan  nan 100.0  0.0 100.0  0.0
linear                900   0 onehot    nan  nan 100.0  0.0 100.0  0.0
linear               1000   0 onehot    nan  nan 100.0  0.0 100.0  0.0
mixed                 100   0 onehot   40.2  8.2   9.5  6.1  87.9  6.3
mixed                 100  10 onehot   34.3  7.9  23.2  8.6  87.2  5.8
mixed                 100  20 onehot   30.6  7.0  29.5  7.8  88.0  5.7
mixed                 100  30 onehot   26.2  7.1  35.2  9.7  89.2  5.5
mixed                 100  40 onehot   23.6  6.9  41.2  8.6  89.2  6.0
mixed                 100  50 onehot   18.6  7.6  46.7 10.5  91.1  4.9
mixed                 100  60 onehot   15.2  5.3  53.6  8.4  88.6  6.0
mixed                 100  70 onehot   12.5  5.4  59.2  8.6  90.6  5.1
mixed                 100  80 onehot    7.7  4.1  67.4  8.3  91.4  4.8
mixed                 100  90 onehot    5.1  3.7  72.3  8.5  92.9  4.9
mixed                 100 100 onehot    0.0  0.0  80.7  6.6  94.5  4.3
mixed                 200   0 onehot   61.4  7.3   8.0  4.5  97.3  2.5
mixed                 200  10 onehot   51.0  8.7  18.4  6.8  95.4  4.0
mixed                 200  20 onehot   44.9  7.6  22.9  7.3  96.0  2.9
mixed                 200  30 onehot   42.3  8.1  26.7  7.5  96.0  3.2
mixed                 200  40 onehot   35.4  6.8  32.8  7.2  96.4  3.2
mixed                 200  50 onehot   31.0  6.6  39.7  8.6  96.1  2.4
mixed                 200  60 onehot   26.3  7.1  44.1  8.6  96.7  2.8
mixed                 200  70 onehot   19.5  6.5  51.8  8.5  96.8  2.6
mixed                 200  80 onehot   13.2  4.7  59.2  7.7  97.0  2.5
mixed                 200  90 onehot    7.1  3.7  67.6  7.8  97.1  2.7
mixed                 200 100 onehot    0.0  0.0  79.0  6.6  98.2  2.1
mixed                 300   0 onehot   74.4  7.0   5.0  3.7  99.4  1.3
mixed                 300  10 onehot   66.3  7.6  11.4  5.4  97.6  2.5
mixed                 300  20 onehot   61.9  8.2  14.1  5.6  97.7  2.6
mixed                 300  30 onehot   58.7  7.3  16.4  6.2  98.6  2.0
mixed                 300  40 onehot   52.1  8.2  20.8  6.3  98.1  2.1
mixed                 300  50 onehot   44.7  7.7  26.7  8.3  98.0  2.4
mixed                 300  60 onehot   38.0  7.7  33.2  7.8  98.4  1.8
mixed                 300  70 onehot   30.3  7.3  41.5  7.8  98.4  1.8
mixed                 300  80 onehot   20.2  6.8  51.4  8.6  98.3  1.8
mixed                 300  90 onehot   11.0  5.5  64.3  9.0  98.3  1.8
mixed                 300 100 onehot    0.0  0.0  76.0  6.4  99.2  1.2
"""


class Published(NamedTuple):
    """Over the authors' simulations, as shares."""

    mean: float
    sd: float


def _read(line: str) -> tuple[Cell, dict[str, Published]]:
    condition, size, percent, inputs, *rest = line.split()
    numbers = [float(number) / 100 for number in rest]
    results = zip(METRICS, map(Published, numbers[::2], numbers[1::2]), strict=True)
    known = {metric: result for metric, result in results if not math.isnan(result.mean)}
    return Cell(condition, int(size), int(percent), inputs), known


RESULTS = dict(map(_read, _TABLE.strip().splitlines()))
