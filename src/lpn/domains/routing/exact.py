"""Shortest tours, by integer programming (Dantzig, Fulkerson and Johnson, 1954)."""

import numpy as np

from lpn.domains.routing.cities import Distances, Tour


def shortest_tour(distances: Distances) -> Tour:
    """Gives each city two edges, and forbids the separate loops that appear until one is left."""
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components, depth_first_order

    count = len(distances)
    if count < 3:  # There is one tour, and no city can have two different edges.
        return np.arange(count)
    one, other = np.triu_indices(count, 1)
    city = np.arange(count)[:, None]
    constraints = [LinearConstraint((city == one) | (city == other), 2, 2)]
    while True:
        found = milp(
            1000 * distances[one, other] / (distances.max() or 1),  # Well above its tolerances.
            constraints=constraints,
            integrality=1,
            bounds=Bounds(0, 1),
            options={"mip_rel_gap": 0},
        )
        used = found.x > 0.5
        graph = coo_array((found.x[used], (one[used], other[used])), (count, count)).tocsr()
        loops, loop_of = connected_components(graph, directed=False)
        if loops == 1:
            return depth_first_order(graph, 0, directed=False)[0].astype(int)
        inside = loop_of == np.arange(loops)[:, None]
        constraints.append(LinearConstraint(inside[:, one] != inside[:, other], lb=2))
