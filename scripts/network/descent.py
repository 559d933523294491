"""Gradient descent through the network's own code, its propagations included."""

import numpy as np
import torch

from segprop.segmentation.network.layers import Network
from segprop.segmentation.network.links import Links

WARM_UP, MOMENTUM = 40, 0.9
AVERAGED = 0.1  # of the steps: how far back the returned weights remember
JITTER = 0.1  # of each feature's spread, and alike for all superpixels of an example


class TorchLinks(Links):
    xp = torch

    def __init__(self, ends, count):
        super().__init__(ends, count)
        self._plain, self._ends = Links(ends, count), torch.from_numpy(ends)

    def totals(self, weights):
        return torch.zeros(self.count).index_add(0, self._ends.ravel(), weights.repeat(2))

    def product(self, weights):
        apply = self._plain.product(weights.detach().numpy())
        return lambda values: Product.apply(values, weights, apply, self._ends)

    def inverse(self, weights, pulls):
        solve = self._plain.inverse(weights.detach().numpy(), pulls.detach().numpy())
        return lambda values: Solve.apply(values, weights, pulls, solve, self._ends)


class Product(torch.autograd.Function):
    @staticmethod
    def forward(context, values, _weights, apply, ends):
        values = values.contiguous()
        context.parts = values, apply, ends
        return torch.from_numpy(apply(values.numpy()))

    @staticmethod
    def backward(context, gradient):
        (values, apply, (one, other)), gradient = context.parts, gradient.contiguous()
        pairs = gradient.index_select(0, one) * values.index_select(0, other)
        pairs += gradient.index_select(0, other) * values.index_select(0, one)
        return torch.from_numpy(apply(gradient.numpy())), pairs.sum(1), None, None


class Solve(torch.autograd.Function):
    """(L + diag(pulls)) x = sources, where L is the Laplacian of the weights."""

    @staticmethod
    def forward(context, sources, _weights, _pulls, solve, ends):
        solution = solve(sources.numpy())
        context.parts = torch.from_numpy(solution), solve, ends
        return torch.from_numpy(solution)

    @staticmethod
    def backward(context, gradient):
        solution, solve, (one, other) = context.parts
        adjoint = torch.from_numpy(solve(gradient.numpy()))
        steps = [each.index_select(0, one) - each.index_select(0, other) for each in (adjoint, solution)]
        return adjoint, -(steps[0] * steps[1]).sum(1), -(adjoint * solution).sum(1), None, None


def random_weights(rng, features, border_features, heard, edges, pulls, width, inner, layers):
    shapes = {
        "states": (features, width),
        "borders": (border_features, width // 2),
        "edges": (width // 2, edges),
    }
    shapes |= {"pulls": (width, pulls), "odds": (width, 1)}
    for layer in range(layers):
        shapes |= {f"own{layer}": (width, inner), f"change{layer}": (inner, width)}
    biases = {
        f"{name}.bias": np.full(shape[1], -2.0 * (name in ("pulls", "edges")))
        for name, shape in shapes.items()
    }
    shapes |= {f"heard{layer}": (heard, inner) for layer in range(layers)}
    return biases | {name: rng.normal(0, (2 * shape[0]) ** -0.5, shape) for name, shape in shapes.items()}


class Standardised(Network):
    """Its features are standardised and jittered. `plain` folds the first of these into the weights."""

    def __init__(self, weights, samples):
        super().__init__({name: torch.tensor(values).float() for name, values in weights.items()})
        self._scales = {name: (rows.mean(0), rows.std(0) + 0.1) for name, rows in samples.items()}
        for name, (middle, spread) in self._scales.items():
            self.weights[f"{name}.bias"] += middle @ self.weights[name]
            self.weights[name] *= spread[:, None]

    def _dense(self, name, values):
        matrix, bias = self.weights[name], self.weights[f"{name}.bias"]
        if name in self._scales:
            middle, spread = self._scales[name]
            bias = bias + (JITTER * torch.randn(len(middle)) - middle / spread) @ matrix
            matrix = matrix / spread[:, None]
        return torch.addmm(bias, values, matrix)

    def _rectified(self, values):
        return values.relu_()

    def plain(self, weights):
        plain = {name: values.detach().numpy().copy() for name, values in weights.items()}
        for name, (middle, spread) in self._scales.items():
            plain[name] /= spread.numpy()[:, None]
            plain[f"{name}.bias"] -= middle.numpy() @ plain[name]
        return plain


def descend(weights, features, border_features, loss_of, steps, batch, rate, decay, checkpoints=1):
    """The weights at each checkpoint. `loss_of` draws an example for a network, and the features are lists of
    sample rows.

    Wide matrices take orthogonal steps (Muon), which needs far fewer than Adam does.
    """
    samples = {"states": features, "borders": border_features}
    network = Standardised(
        weights, {name: torch.tensor(np.vstack(own)).float() for name, own in samples.items()}
    )
    parameters = [each.requires_grad_() for each in network.weights.values()]
    wide = {each: torch.zeros_like(each) for each in parameters if each.ndim == 2 and min(each.shape) > 4}
    adam = torch.optim.Adam([each for each in parameters if each not in wide], betas=(0.9, 0.98), fused=True)
    mean = {name: values.detach().clone() for name, values in network.weights.items()}
    for step in range(steps):
        for _ in range(batch):
            (loss_of(network) / batch).backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1, error_if_nonfinite=True)
        adam.param_groups[0]["lr"] = now = rate * min((step + 1) / WARM_UP, 1.03 - step / steps)
        adam.step()
        with torch.no_grad():
            for matrix, velocity in wide.items():
                direction = _orthogonal(matrix.grad.lerp(velocity.lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM))
                matrix.mul_(1 - now * decay).sub_(direction, alpha=0.2 * now * max(matrix.shape) ** 0.5)
            for name, values in network.weights.items():
                mean[name].lerp_(values, 1 / (1 + AVERAGED * step))
                values.grad = None
        if (step + 1) * checkpoints // steps > step * checkpoints // steps:
            yield network.plain(mean)


def _orthogonal(matrix):
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    return left @ right
