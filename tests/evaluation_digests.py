"""Run this, with the newest arckit, to record the evaluation pairs that training must keep out."""

import numpy as np

from lpn.domains.grids.data.guard import DIGESTS, digest, evaluation_pairs
from lpn.domains.grids.views import SYMMETRIES, first_views

if __name__ == "__main__":
    pairs, views = evaluation_pairs(), first_views(SYMMETRIES)
    digests = {digest(view.apply_to_pair(pair)) for view in views for pair in pairs}
    np.save(DIGESTS, np.array(sorted(digests | set(np.load(DIGESTS).tolist())), np.uint64))
