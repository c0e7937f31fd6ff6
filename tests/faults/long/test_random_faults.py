"""The long run. FAULTS_SEED fixes the load and the faults that are drawn, though not their timing."""

import os
import random
import time

import pytest

from tests.faults import chaos, faults
from tests.faults.rig import Rig

SEED, COUNT = int(os.environ.get("FAULTS_SEED", 1)), int(os.environ.get("FAULTS_COUNT", 200))


@pytest.mark.timeout(600 + 30 * COUNT)
def test_random_faults_under_load(own_servers):
    drawing = random.Random(SEED)
    with Rig(own_servers, seed=SEED) as rig:
        while rig.faults.total() < COUNT:
            steps = chaos.draw_round(rig, drawing)
            print(time.strftime("%H:%M:%S"), f"{rig.faults.total():4}", *map(chaos.describe, steps), flush=True)
            faults.together(*steps)
            rig.await_progress()
            assert not rig.watch.complaints
        summary = rig.verify()
    print(f"Seed {SEED}. {summary}")
