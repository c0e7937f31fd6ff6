"""What `make test` checks on a smaller graph, or on fewer."""

import pytest

from tests.support.layers import HAND_FLAGS, check_hand_cases, check_star
from tests.support.up import check_real_crawl


def test_a_whole_real_crawl(tmp_path, public_data):
    check_real_crawl(tmp_path, public_data, 3_216_152)


def test_a_page_with_a_million_out_links(new_cluster, tmp_path):
    check_star(new_cluster, tmp_path, 1_000_000)


@pytest.mark.parametrize("flags", HAND_FLAGS, ids=str)
@pytest.mark.parametrize("partitions", [1, 2, 7])
def test_both_layers_give_the_ranks_worked_out_by_hand(new_cluster, partitions, flags):
    check_hand_cases(new_cluster, partitions, flags)
