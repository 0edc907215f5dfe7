"""Searches the latent space of a PyTorch model, without and with its gradient.

python examples/search_pytorch.py
"""

import numpy as np
import torch  # pyright: ignore[reportMissingImports]

import lpn

torch.manual_seed(0)
# It stands in for your own: a decoder from 8 numbers to a design of 32.
decoder = torch.nn.Sequential(torch.nn.Linear(8, 64), torch.nn.Tanh(), torch.nn.Linear(64, 32))
with torch.no_grad():
    wanted = decoder(torch.randn(8))


def rewards(latents: torch.Tensor) -> torch.Tensor:
    return -(decoder(latents.float()) - wanted).square().sum(-1)


def with_gradient(z: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    latent = torch.tensor(z, requires_grad=True)
    reward = rewards(latent)
    return reward, torch.autograd.grad(reward, latent)[0]


with torch.no_grad():
    blind = lpn.maximize(
        lambda z: rewards(torch.tensor(z)), np.zeros(8), "cmaes", 1500, batched=True
    )
guided = lpn.maximize(with_gradient, np.zeros(8), "lbfgs", 50, gradient=True)

print(f"The start has a reward of {blind.initial_score:.3g}")
for name, result in {"cmaes": blind, "lbfgs": guided}.items():
    print(f"{name} reaches {result.score:.3g} in {result.evaluations} evaluations")
print(f"The larger error is {-min(blind.score, guided.score):.3g}")
