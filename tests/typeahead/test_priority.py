import asyncio

from batch.priority import Priority


def test_a_build_takes_no_step_while_ranks_are_computed():
    async def order():
        priority, done = Priority(), []

        async def rank():
            for _ in range(20):
                await asyncio.to_thread(done.append, "round")

        priority.give_to(asyncio.create_task(rank()))
        await priority.step(done.append, "step")
        return done

    assert asyncio.run(order()) == ["round"] * 20 + ["step"]
