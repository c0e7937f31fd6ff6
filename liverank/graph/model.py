"""The parameters of the rank equation, and the bound on the error of an approximate solution.

    rank = restart + damping * (rank passed along links)

is solved without normalising, so a new page disturbs no other entry. Readers divide by the sum.
"""

import msgspec

DEFAULT_DAMPING = 0.85
BATCH_TOLERANCE = 1e-6
LIVE_TOLERANCE = 1e-3
WORST_BOUND = 2.0  # no two distributions are further apart
ROUNDING = 2.0**-50  # of the sum of ranks: what the residual, being computed in floating point, may hide


class Model(msgspec.Struct, frozen=True):
    damping: float = DEFAULT_DAMPING
    seeds: dict[str, float] = {}  # by canonical name, the largest weight 1; without any, every page has weight 1


def error_bound(residual: float, total: float, damping: float, drift: float = 0.0) -> float:
    """The most that normalised ranks can be off in L1.

    `residual` is the L1 norm of what the equation leaves over, `total` the sum of the ranks that are read, and `drift`
    the L1 distance between those and the ranks that the residual belongs to.
    """
    if total <= 0:
        return WORST_BOUND if residual or drift else 0.0
    if damping == 1:
        return WORST_BOUND
    return min(WORST_BOUND, 2 * ((residual / total + ROUNDING) / (1 - damping) + drift / total))
