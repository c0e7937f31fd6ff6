"""The ranks worked out by hand, from both layers. `tests/cli` has them from `liverank rank`."""

import pytest

from tests.support.layers import HAND_FLAGS, check_hand_cases


@pytest.mark.parametrize(
    ("partitions", "flags"), [(1, ()), (7, ()), *((2, flags) for flags in HAND_FLAGS if flags)], ids=str
)
def test_both_layers_give_the_ranks_worked_out_by_hand(new_cluster, partitions, flags):
    check_hand_cases(new_cluster, partitions, flags)
