"""The networks. Each takes one pair, as grids on a canvas; callers `vmap`."""
