import numpy as np
import pandas as pd
import pytest

import flarerf as fr


@pytest.fixture
def plants(tmp_path):
    """The table that plants.csv holds."""
    stream = fr.RRandom(3)
    height, width = stream.runif(60), stream.runif(60)
    soil = np.array(["clay", "loam", "sand"])[stream.sample(3, 60, True)]
    kind = np.where(height + 0.3 * (soil == "clay") > 0.6, "tree", "shrub")
    table = pd.DataFrame({"height": height, "width": width, "soil": soil, "kind": kind})
    table.to_csv(tmp_path / "plants.csv", index=False)
    return table
