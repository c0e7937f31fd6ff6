"""The kernels that move rank along links."""

from liverank.graph.slots import BLOCK, DISTURBED, OWN, REGION, Graph, blocks_to_visit, check_existence, pass_on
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
    disturbed = graph.marks.disturbed
    for region in range(len(disturbed) // REGION + 1):
        for block in blocks_to_visit(disturbed, region, DISTURBED):
            if disturbed[block] == DISTURBED:
                for slot in range(block * BLOCK, (block + 1) * BLOCK):
                    if is_due(graph, slot, relative, absolute) and graph.slots.flags[slot] & OWN:
                        graph.marks.moved[block] = DISTURBED
                        pass_on(graph, slot, absorb(graph, slot))


@inlined
def absorb(graph: Graph, slot: int) -> float:
    """Moves a page's residual into its rank, with all that a self-link will bring back. Returns the amount."""
    slots = graph.slots
    amount: float = slots.residual[slot] * (1.0 + slots.echo[slot])
    slots.rank[slot] += amount
    slots.residual[slot] -= amount
    return amount


@kernel
def pass_on_all(graph: Graph) -> None:
    for slot in range(len(graph.slots.rank)):
        pass_on(graph, slot, graph.slots.rank[slot])


@kernel
def check_all(graph: Graph) -> None:
    for slot in range(len(graph.slots.rank)):
        check_existence(graph, slot)
