from pathlib import Path

import numpy as np
import pytest

from liverank.files.inputs import Inputs, Options

DATA = Path(__file__).parents[2].parent / "shared" / "data"


@pytest.mark.skipif(not DATA.is_dir(), reason="needs the public data sets")
@pytest.mark.parametrize(
    ("name", "links", "pages"),
    [
        ("graphs/wikispeedia.tsv", 119_882, 4_592),
        ("graphs/wiki-Vote.txt", 103_689, 7_115),
        ("graphs/cnr-2000.tsv.gz", 3_216_152, 325_557),
        ("streams/CollegeMsg.txt", 59_835, 1_899),
    ],
)
def test_published_counts(name, links, pages):
    batches = list(Inputs([DATA / name], Options()).links())
    assert sum(batch.changes.weight.sum() for batch in batches) == links
    assert len(np.unique(np.concatenate([batch.ids for batch in batches]))) == pages
