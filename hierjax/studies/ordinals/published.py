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
ambiguous             100   0 onehot    0.00  0.00  76.22  6.43  96.50  3.47
extrapolation         500   0 onehot   12.64  9.20    nan   nan  26.68 34.34
extrapolation         500   0 reduced  12.74  5.44    nan   nan   7.44 18.79
extrapolation         500   0 full     10.74  5.89    nan   nan  23.84 15.29
extrapolation_random  500   0 onehot   17.27  5.96    nan   nan  15.36 20.23
hierarchical          100   0 onehot   41.46  7.63    nan   nan  85.58  7.05
hierarchical          200   0 onehot   57.14  8.06    nan   nan  93.88  4.21
hierarchical          300   0 onehot   73.40  6.85    nan   nan  98.42  1.98
hierarchical          400   0 onehot   84.62  5.11    nan   nan  99.68  1.01
hierarchical          500   0 onehot   92.00  4.24    nan   nan  99.94  0.34
hierarchical          600   0 onehot   96.16  3.14    nan   nan 100.00  0.00
hierarchical          700   0 onehot   97.46  2.25    nan   nan 100.00  0.00
hierarchical          800   0 onehot   98.52  1.88    nan   nan 100.00  0.00
hierarchical          900   0 onehot   99.14  1.54    nan   nan 100.00  0.00
hierarchical         1000   0 onehot   99.44  1.31    nan   nan 100.00  0.00
interpolation         500   0 onehot   13.92 13.12    nan   nan  74.38 35.71
interpolation         500   0 reduced  22.18 12.45    nan   nan  64.42 37.43
interpolation         500   0 full     23.84 12.70    nan   nan  74.70 27.38
interpolation_random  500   0 onehot   17.52  5.93    nan   nan  12.53 20.17
linear                100   0 onehot     nan   nan  78.56  6.86  84.70  6.17
linear                200   0 onehot     nan   nan  97.20  3.20  97.62  2.44
linear                300   0 onehot     nan   nan  99.80  0.72  99.88  0.48
linear                400   0 onehot     nan   nan  99.96  0.40 100.00  0.00
linear                500   0 onehot     nan   nan 100.00  0.00 100.00  0.00
linear                600   0 onehot     nan   nan 100.00  0.00 100.00  0.00
linear                700   0 onehot     nan   nan 100.00  0.00 100.00  0.00
linear                800   0 onehot     nan   nan 100.00  0.00 100.00  0.00
linear                900   0 onehot     nan   nan 100.00  0.00 100.00  0.00
linear               1000   0 onehot     nan   nan 100.00  0.00 100.00  0.00
mixed                 100   0 onehot   40.22  8.19   9.46  6.06  87.90  6.28
mixed                 100  10 onehot   34.26  7.87  23.18  8.59  87.22  5.80
mixed                 100  20 onehot   30.64  6.99  29.50  7.83  88.02  5.72
mixed                 100  30 onehot   26.18  7.06  35.16  9.67  89.24  5.45
mixed                 100  40 onehot   23.58  6.88  41.18  8.58  89.22  6.04
mixed                 100  50 onehot   18.62  7.64  46.66 10.46  91.14  4.94
mixed                 100  60 onehot   15.18  5.35  53.60  8.43  88.64  5.98
mixed                 100  70 onehot   12.52  5.40  59.20  8.60  90.62  5.08
mixed                 100  80 onehot    7.74  4.12  67.42  8.33  91.38  4.85
mixed                 100  90 onehot    5.06  3.71  72.30  8.45  92.88  4.88
mixed                 100 100 onehot    0.00  0.00  80.68  6.56  94.54  4.25
mixed                 200   0 onehot   61.44  7.26   8.04  4.54  97.30  2.53
mixed                 200  10 onehot   50.98  8.70  18.38  6.79  95.38  4.00
mixed                 200  20 onehot   44.92  7.56  22.86  7.32  95.96  2.86
mixed                 200  30 onehot   42.30  8.14  26.72  7.50  96.02  3.23
mixed                 200  40 onehot   35.36  6.79  32.84  7.20  96.42  3.23
mixed                 200  50 onehot   31.00  6.64  39.68  8.56  96.10  2.42
mixed                 200  60 onehot   26.28  7.08  44.14  8.60  96.66  2.83
mixed                 200  70 onehot   19.48  6.52  51.82  8.51  96.78  2.59
mixed                 200  80 onehot   13.18  4.74  59.16  7.71  96.96  2.45
mixed                 200  90 onehot    7.08  3.66  67.60  7.83  97.08  2.66
mixed                 200 100 onehot    0.00  0.00  79.04  6.55  98.24  2.07
mixed                 300   0 onehot   74.36  7.02   5.04  3.70  99.40  1.26
mixed                 300  10 onehot   66.30  7.58  11.36  5.38  97.56  2.54
mixed                 300  20 onehot   61.90  8.19  14.12  5.55  97.74  2.63
mixed                 300  30 onehot   58.68  7.27  16.38  6.17  98.58  2.02
mixed                 300  40 onehot   52.10  8.22  20.84  6.29  98.14  2.11
mixed                 300  50 onehot   44.68  7.66  26.68  8.32  98.00  2.45
mixed                 300  60 onehot   38.04  7.69  33.16  7.82  98.40  1.82
mixed                 300  70 onehot   30.26  7.31  41.46  7.78  98.36  1.83
mixed                 300  80 onehot   20.20  6.83  51.44  8.57  98.26  1.83
mixed                 300  90 onehot   11.04  5.50  64.26  8.99  98.28  1.78
mixed                 300 100 onehot    0.00  0.00  75.98  6.38  99.24  1.20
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
