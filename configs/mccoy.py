"""The recurrent and tree models of McCoy, Frank & Linzen (2020), trained by their recipe.

    python -m hierjax.main --config=configs/mccoy.py --points=gru,gru_location,tree

The sentences are our own. With --config.data.name=files, the points on questions alone read theirs.
Results are in docs/mccoy.md.
"""

from ml_collections import ConfigDict

from hierjax.studies.questions import mccoy

MAIN_DATA = "original"


def get_sweep() -> dict[str, ConfigDict]:
    return {name: mccoy.point(name) for name in mccoy.RESULTS}
