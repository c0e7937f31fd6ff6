"""The kernels that move rank along links."""

from liverank.graph.slots import BLOCK, DISTURBED, OWN, Graph, check_existence, pass_on
from liverank.kernel import inlined, kernel


@inlined
def is_due(graph: Graph, slot: int, relative: float, absolute: float) -> bool:
    return bool(abs(graph.slots.residual[slot]) > relative * abs(graph.slots.rank[slot]) + absolute)


@kernel
def sweep(graph: Graph, relative: float, absolute: float) -> None:
    """One Gauss-Seidel pass over the disturbed blocks.

    An own page whose residual exceeds `relative * rank + absolute` takes it into its rank and passes the change on.
    The residuals stay exact, so the error is known at every moment, and their L1 norm never grows.
    """
    slots, marks = graph.slots, graph.marks
    for block in range(len(marks.disturbed)):
        if marks.disturbed[block] == DISTURBED:
            for slot in range(block * BLOCK, (block + 1) * BLOCK):
                if is_due(graph, slot, relative, absolute) and slots.flags[slot] & OWN:
                    amount = slots.residual[slot] * (1.0 + slots.echo[slot])
                    slots.rank[slot] += amount
                    slots.residual[slot] -= amount
                    marks.moved[block] = 1
                    pass_on(graph, slot, amount)


@kernel
def pass_on_all(graph: Graph) -> None:
    for slot in range(len(graph.slots.rank)):
        pass_on(graph, slot, graph.slots.rank[slot])


@kernel
def check_all(graph: Graph) -> None:
    for slot in range(len(graph.slots.rank)):
        check_existence(graph, slot)
