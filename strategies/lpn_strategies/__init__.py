"""The built-in search strategies. Each file uses only lpn's public names, as yours would."""

from lpn_strategies.auto import Auto
from lpn_strategies.bounds import Bounded
from lpn_strategies.cmaes import CMAES
from lpn_strategies.differential_evolution import DifferentialEvolution
from lpn_strategies.evolution import Evolution, SepCMAES
from lpn_strategies.gradient import Gradient
from lpn_strategies.gumbel import Gumbel
from lpn_strategies.halving import Halving
from lpn_strategies.injection import GradientCMAES
from lpn_strategies.langevin import Langevin
from lpn_strategies.lbfgs import LBFGS
from lpn_strategies.least_squares import LevenbergMarquardt
from lpn_strategies.mutation import Mutation
from lpn_strategies.optimizers import Optax
from lpn_strategies.particles import Particles
from lpn_strategies.penalty import Penalised
from lpn_strategies.pycma import PyCMA
from lpn_strategies.sampling import EncoderSampling, PriorSampling
from lpn_strategies.selection import Earliest, EarlyStopping, HeldOut
from lpn_strategies.shared_weights import SharedWeights
from lpn_strategies.smoothed import Smoothed
from lpn_strategies.subspace import Subspace
from lpn_strategies.ttt import TestTimeTraining
from lpn_strategies.turbo import TuRBO
from lpn_strategies.weights import Weights

__all__ = [
    "CMAES",
    "LBFGS",
    "Auto",
    "Bounded",
    "DifferentialEvolution",
    "Earliest",
    "EarlyStopping",
    "EncoderSampling",
    "Evolution",
    "Gradient",
    "GradientCMAES",
    "Gumbel",
    "Halving",
    "HeldOut",
    "Langevin",
    "LevenbergMarquardt",
    "Mutation",
    "Optax",
    "Particles",
    "Penalised",
    "PriorSampling",
    "PyCMA",
    "SepCMAES",
    "SharedWeights",
    "Smoothed",
    "Subspace",
    "TestTimeTraining",
    "TuRBO",
    "Weights",
]
