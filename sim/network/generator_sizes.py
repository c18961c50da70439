"""The least that NetworkX's common generators make, from their arguments alone."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from models.arrays import Floats
from sim.settings import limits

Size = tuple[float, float]  # nodes, and pairs of different nodes that an edge joins


def _pairs(n: float) -> float:
    return max(n, 0) * (n - 1) / 2


def _power(base: float, exponent: float) -> float:
    """The power, or less where that is far past any limit."""
    return math.pow(min(max(base, 0), 1e9), min(max(exponent, 0), 30))


def _surely(mean: float) -> float:
    """A sum of independent draws of 0 or 1 falls below this less than once in 10²¹ (Chernoff's bound)."""
    return mean - 10 * math.sqrt(max(mean, 0))


def _by_chance(n: float, p: float, directed: bool = False, **_: Any) -> Size:
    p = min(max(p, 0), 1)
    return n, _surely(_pairs(n) * (p * (2 - p) if directed else p))


def _by_count(n: float, m: float, directed: bool = False, **_: Any) -> Size:
    return n, min(m / 2 if directed else m, _pairs(n))


def _ring(n: float, k: float, **_: Any) -> Size:
    return n, 0 if k > n else _pairs(n) if k == n else n * (k // 2)


def _attached(n: float, m: float, **_: Any) -> Size:
    return n, m * (n - m) if m > 0 else 0


def _ball(r: float, dim: int) -> float:
    return float(math.pi ** (dim / 2) * r**dim / math.gamma(dim / 2 + 1))


def _within(r: float, dim: int) -> float:
    """The chance that two points of a unit cube are within `r`, which is at most 1."""
    shares = (math.comb(dim, k) * math.pi ** ((dim - k) / 2) / math.gamma((dim + k) / 2 + 1) for k in range(dim + 1))
    return float(sum(share * r**dim * (-r) ** k for k, share in enumerate(shares)))


def _geometric(n: float, radius: float, dim: float = 2, pos: object = None, p: float = 2, **_: Any) -> Size:
    """The mean, less eight standard deviations of what the nodes' places add. That is never more than a tenth."""
    if pos is not None or p < 2 or dim not in (1, 2, 3) or radius <= 0:
        return n, 0
    chance, most = _within(min(radius, 1), int(dim)), _ball(min(radius, 1), int(dim))
    # A node's own chance lies between 0 and `most`, which bounds its variance. Each pair has two nodes.
    return n, _surely(_pairs(n) * chance * max(0.9, 1 - 8 * 2 * math.sqrt((most / chance - 1) / n)))


def _by_distance(n: float, chance: Callable[[float], float], dim: int = 2) -> Size:
    """Nine tenths of the mean, for points of a unit cube whose `chance` of a link falls with their distance."""
    radii = [0.99**step for step in range(1500)]
    within = [1, *(_within(radius, dim) for radius in radii)]
    rings = zip([math.sqrt(dim), *radii], within, within[1:], strict=False)
    return n, _surely(0.9 * _pairs(n) * sum(chance(radius) * (outer - inner) for radius, outer, inner in rings))


def _waxman(n: float, beta: float = 0.4, alpha: float = 0.1, L: object = None, **others: Any) -> Size:
    """With `L`, each distance is drawn evenly up to it. Otherwise it is the longest one, which is nearly a diagonal."""
    if alpha <= 0:
        return n, 0
    if L is not None:
        return _by_chance(n, min(beta, 1) * alpha * -math.expm1(-1 / alpha))
    if others.keys() & {"domain", "metric"} or n < 100:
        return _by_chance(n, beta * math.exp(-1 / alpha))
    longest = math.sqrt(2) * (1 - math.sqrt(30 / n))  # both diagonals are shorter less than once in 10¹²
    return _by_distance(n, lambda distance: min(1, beta * math.exp(-distance / (alpha * longest))))


def _geographical(n: float, theta: float, dim: float = 2, **others: Any) -> Size:
    """By default, a pair is linked if two exponential weights add up to `theta` × distance²."""
    if others.keys() & {"pos", "weight", "metric", "p_dist"} or dim not in (1, 2):
        return n, 0
    if theta <= 0:
        return n, _pairs(n)
    return _by_distance(n, lambda distance: (1 + theta * distance**2) * math.exp(-theta * distance**2), int(dim))


def _by_weights(weights: list[float], chance: Callable[[Floats], Floats]) -> Size:
    """A pair's `chance` rises with the product of its weights over the sum of all. Each loses up to 1% to rounding."""
    values = np.array(weights, dtype=float)
    levels, counts = np.unique(np.floor(100 * np.log(values[values > 0.01].clip(max=1e9))), return_counts=True)
    chances = chance(np.exp(np.add.outer(levels, levels) / 100) / values.sum())
    return len(values), _surely(float(counts @ chances @ counts - counts @ chances.diagonal()) / 2)


def _blocks(sizes: list[float], inside: float, between: float) -> Size:
    own = sum(map(_pairs, sizes))
    return sum(sizes), _surely(own * min(inside, 1) + (_pairs(sum(sizes)) - own) * min(between, 1))


def _block_model(sizes: list[float], p: list[list[float]], **_: Any) -> Size:
    shares = (
        min(p[a][b], 1) * (_pairs(size) if a == b else size * sizes[b])
        for a, size in enumerate(sizes)
        for b in range(a + 1)
    )
    return sum(sizes), _surely(sum(shares))


def _planted(p_in: float, p_out: float, k: float, **others: Any) -> Size:
    nodes, own = others["l"] * k, others["l"] * _pairs(k)
    return nodes, _surely(own * min(p_in, 1) + (_pairs(nodes) - own) * min(p_out, 1))


def _caves(k: float, **others: Any) -> Size:
    return others["l"] * k, others["l"] * (_pairs(k) - 1)


def _circulant(n: float, offsets: list[float], **_: Any) -> Size:
    return n, n * len({sign * offset % n for offset in offsets for sign in (1, -1)} - {0}) / 2


def _chain(n: float, **_: Any) -> Size:
    return n, 0


def _kneser(n: float, k: float) -> Size:
    """Choosing fewer than half of the set gives no more nodes, and no more neighbours."""
    nodes = math.comb(int(min(n, 1e9)), int(min(k, n - k, 20)))
    return nodes, nodes * math.comb(int(min(n - k, 1e9)), int(min(k, n - 2 * k, 20))) / 2 if n >= 2 * k > 0 else 0


def _paley(p: float, **_: Any) -> Size:
    return (p, 0) if p > limits.NODES else _circulant(p, [root * root for root in range(int(p))])


def _soft_geometric(n: float, radius: float, p_dist: object = None, **others: Any) -> Size:
    """By default, a pair within `radius` is linked with the chance exp(−distance)."""
    within = _geometric(n, radius, **others)[1] if p_dist is None else 0
    return n, _surely(within * math.exp(-min(max(radius, 0), others.get("dim", 2))))


def _thresholded(n: float, radius: float, theta: float, weight: object = None, **others: Any) -> Size:
    """By default weights are exponential, and two nodes that each weigh half of `theta` are linked within `radius`."""
    heavy = _surely(n * math.exp(-max(theta, 0) / 2)) if theta > 0 else n
    return n, _geometric(heavy, radius, **others)[1] if weight is None else 0


def _by_degrees(degrees: list[float]) -> Size:
    return len(degrees), sum(degrees) / 2


def _regular(d: float, n: float, **_: Any) -> Size:
    return n, d * n / 2 if d < n else 0


_SIZES: dict[str, Callable[..., Size]] = {
    "balanced_tree": lambda r, h, **_: (max(_power(r, h), h if r >= 1 else 0), 0),
    "barabasi_albert_graph": _attached,
    "barbell_graph": lambda m1, m2, **_: (2 * m1 + m2, 2 * _pairs(m1)),
    "binomial_tree": lambda n, **_: (_power(2, n), 0),
    "caveman_graph": _caves,
    "circulant_graph": _circulant,
    "circular_ladder_graph": lambda n, **_: (2 * n, 0),
    "complete_graph": lambda n, **_: (n, _pairs(n)),
    "configuration_model": lambda deg_sequence, **_: _by_weights(deg_sequence, lambda mean: -np.expm1(-mean)),
    "connected_caveman_graph": _caves,
    "connected_watts_strogatz_graph": _ring,
    "cycle_graph": _chain,
    "dense_gnm_random_graph": _by_count,
    "directed_havel_hakimi_graph": lambda in_deg_sequence, **_: _by_degrees(in_deg_sequence),
    "dorogovtsev_goltsev_mendes_graph": lambda n, **_: (_power(3, n) / 2, 0),
    "dual_barabasi_albert_graph": lambda n, m1, m2, **_: (n, max(min(m1, m2), 0) * (n - max(m1, m2))),
    "expected_degree_graph": lambda w, **_: _by_weights(w, lambda mean: mean.clip(max=1)),
    "extended_barabasi_albert_graph": _attached,
    "fast_gnp_random_graph": _by_chance,
    "gaussian_random_partition_graph": lambda n, p_in, p_out, **_: _by_chance(n, min(p_in, p_out)),
    "geographical_threshold_graph": _geographical,
    "gnm_random_graph": _by_count,
    "gnp_random_graph": _by_chance,
    "grid_2d_graph": lambda m, n, **_: (m * n, 0),
    "grid_graph": lambda dim, **_: (math.prod(map(float, dim)), 0),
    "havel_hakimi_graph": lambda deg_sequence, **_: _by_degrees(deg_sequence),
    "hexagonal_lattice_graph": lambda m, n, **_: (2 * m * n, 0),
    "hkn_harary_graph": lambda k, n, **_: (n, k * n // 2 if k < n else 0),
    "hnm_harary_graph": _by_count,
    "hypercube_graph": lambda n: (_power(2, n), 0),
    "kneser_graph": _kneser,
    "ladder_graph": lambda n, **_: (2 * n, 0),
    "lollipop_graph": lambda m, n, **_: (m + n, _pairs(m)),
    "margulis_gabber_galil_graph": lambda n, **_: (n * n, 0),
    "maybe_regular_expander_graph": _regular,
    "mycielski_graph": lambda n: (_power(2, n - 1), _power(3, n - 2) if n > 1 else 0),
    "navigable_small_world_graph": lambda n, dim=2, **_: (_power(n, dim), 0),
    "newman_watts_strogatz_graph": _ring,
    "paley_graph": _paley,
    "partial_duplication_graph": lambda N, n, **_: (N, _pairs(n) if n <= N else 0),
    "path_graph": _chain,
    "planted_partition_graph": _planted,
    "powerlaw_cluster_graph": lambda n, m, p, **_: (n, _attached(n, m)[1] / (2 if p else 1)),
    "random_cograph": lambda n, **_: (_power(2, n), 0),
    "random_degree_sequence_graph": lambda sequence, **_: _by_degrees(sequence),
    "random_geometric_graph": _geometric,
    "random_partition_graph": lambda sizes, p_in, p_out, **_: _blocks(sizes, p_in, p_out),
    "random_regular_graph": _regular,
    "random_regular_expander_graph": _regular,
    "relaxed_caveman_graph": lambda k, **others: (others["l"] * k, others["l"] * (_pairs(k) - k)),
    "ring_of_cliques": lambda num_cliques, clique_size: _caves(clique_size, l=num_cliques),
    "soft_random_geometric_graph": _soft_geometric,
    "stochastic_block_model": _block_model,
    "sudoku_graph": lambda n=3: (_power(n, 4), _power(n, 4) * (3 * n * n - 2 * n - 1) / 2),
    "thresholded_random_geometric_graph": _thresholded,
    "triangular_lattice_graph": lambda m, n, **_: (m * n / 2, 0),
    "turan_graph": lambda n, r: (n, n * n * (1 - 1 / r) / 2 - r / 8 if 1 <= r <= n else 0),
    "watts_strogatz_graph": _ring,
    "waxman_graph": _waxman,
    "windmill_graph": lambda n, k: (n * (k - 1) + 1, n * _pairs(k)),
}


def least_size(generator: str, arguments: Mapping[str, Any]) -> Size:
    """No more than the nodes and the linked pairs of a generator's graph. Zeros where its arguments do not tell."""
    if generator not in _SIZES or arguments.get("initial_graph") is not None:
        return 0, 0
    try:
        # As floats, which cannot repeat a list that stands where a number may.
        numbers = {name: float(value) if type(value) is int else value for name, value in arguments.items()}
        with np.errstate(all="raise"):
            nodes, pairs = _SIZES[generator](**numbers)
        return math.floor(nodes), math.floor(pairs)
    except (TypeError, ValueError, LookupError, ArithmeticError):
        return 0, 0  # NetworkX says what is wrong with the arguments.
