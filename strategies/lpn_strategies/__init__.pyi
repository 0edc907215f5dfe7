from .auto import Auto
from .bounds import Bounded
from .cmaes import CMAES
from .differential_evolution import DifferentialEvolution
from .evolution import Evolution, SepCMAES
from .gradient import Gradient
from .gumbel import Gumbel
from .halving import Halving
from .injection import GradientCMAES
from .langevin import Langevin
from .lbfgs import LBFGS
from .least_squares import LevenbergMarquardt
from .mutation import Mutation
from .optimizers import Optax
from .particles import Particles
from .penalty import Penalised
from .pycma import PyCMA
from .sampling import EncoderSampling, PriorSampling
from .selection import Earliest, EarlyStopping, HeldOut
from .shared_weights import SharedWeights
from .smoothed import Smoothed
from .subspace import Subspace
from .ttt import TestTimeTraining
from .turbo import TuRBO
from .weights import Weights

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
