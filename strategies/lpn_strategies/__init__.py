from lpn_strategies.gradient import Gradient
