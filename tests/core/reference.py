"""One network in float64, written the slow and obvious way, sharing no code with nnlib.core.

Gradients come from finite differences of the loss, and the optimizers follow the pseudocode in PyTorch's manual.
"""

import numpy as np
from scipy.special import erf

FUNCTIONS = {
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "tanh": lambda x: (np.exp(x) - np.exp(-x)) / (np.exp(x) + np.exp(-x)),
    "isru": lambda x: x / (1 + x**2) ** 0.5,
    "hardtanh": lambda x: np.where(x < -1, -1, np.where(x > 1, 1, x)),
    "relu": lambda x: np.where(x > 0, x, 0),
    "leaky_relu": lambda x: np.where(x >= 0, x, 0.01 * x),
    "selu": lambda x: 1.0507009873554805 * (np.maximum(0, x) + np.minimum(0, 1.6732632423543772 * np.expm1(x))),
    "gelu": lambda x: x * (1 + erf(x / 2**0.5)) / 2,
    "mish": lambda x: x * np.tanh(np.logaddexp(0, x)),
}


def tensors(mlp, which="value"):
    """An MLP's parameters or gradients, by name."""
    named = {"scales": getattr(mlp.scales, which)} if mlp.input_scales else {}
    for depth, layer in enumerate(mlp.layers):
        for name, held in vars(layer).items():
            if name in ("weights", "biases", "gain", "shift"):
                named[f"{name}_{depth}"] = getattr(held, which)
            elif name in ("mean", "variance") and which == "value":
                named[f"{name}_{depth}"] = held
    return named


class Reference:
    def __init__(self, mlp):
        self.settings, self.learnt, self.running = mlp.settings, {}, {}
        for name, values in tensors(mlp).items():
            (self.running if name.startswith(("mean", "variance")) else self.learnt)[name] = values.astype(float)
        self.memory = {name: {} for name in self.learnt}
        self.steps, self.average = 0, {}

    def scores(self, x, training, masks=None):
        self.batch_statistics = {}
        x = x * self.learnt.get("scales", 1)
        for layer in range(len(self.settings.hidden) + 1):
            x = x @ self.learnt[f"weights_{layer}"] + self.learnt[f"biases_{layer}"]
            if layer == len(self.settings.hidden):
                break
            if self.settings.batch_norm:
                mean, variance = self.running[f"mean_{layer}"], self.running[f"variance_{layer}"]
                if training:
                    mean, variance = x.mean(0), x.var(0)
                    self.batch_statistics |= {f"mean_{layer}": mean, f"variance_{layer}": x.var(0, ddof=1)}
                x = (x - mean) / np.sqrt(variance + 1e-5) * self.learnt[f"gain_{layer}"] + self.learnt[f"shift_{layer}"]
            x = FUNCTIONS[self.settings.activation.name](x)
            if masks:
                x = x * masks[layer] / (1 - self.settings.dropout)
        return x

    def loss(self, x, labels, training=True, masks=None):
        scores = self.scores(x.astype(float), training, masks)
        if self.settings.loss == "squared_error":
            return np.sum((FUNCTIONS["sigmoid"](scores) - np.eye(scores.shape[1])[labels]) ** 2) / 2 / len(x)
        surprises, smoothing = -np.log(np.exp(scores) / np.exp(scores).sum(1)[:, None]), self.settings.label_smoothing
        return (1 - smoothing) * surprises[np.arange(len(x)), labels].mean() + smoothing * surprises.mean()

    def gradients(self, x, labels, masks=None, step=1e-6):
        gradients = {name: np.zeros_like(values) for name, values in self.learnt.items()}
        for name, values in self.learnt.items():
            for index, value in np.ndenumerate(values.copy()):
                for sign in (1, -1):
                    values[index] = value + sign * step
                    gradients[name][index] += sign * self.loss(x, labels, masks=masks) / (2 * step)
                values[index] = value
        return gradients

    def step(self, x, labels, rate):
        gradients = self.gradients(x, labels)
        self.loss(x, labels)
        for name, value in self.batch_statistics.items():
            self.running[name] = 0.9 * self.running[name] + 0.1 * value
        self.steps += 1
        for name, values in self.learnt.items():
            rule = getattr(self, self.settings.optimizer)
            own_rate, decay = rate, self.settings.weight_decay
            if self.settings.layer_rates == "fan_in":
                own_rate *= {"weights": len(values) ** -0.5, "scales": 6}.get(name.split("_")[0], 0.1)
            if self.settings.optimizer == "adamw":
                values *= 1 - own_rate * decay
                decay = 0
            values -= own_rate * rule(gradients[name] + decay * values, self.memory[name])
            kept = self.settings.ema_decay if self.steps > 1 else 0
            self.average[name] = kept * self.average.get(name, 0) + (1 - kept) * values

    def sgd(self, g, memory):
        memory["b"] = self.settings.momentum * memory["b"] + g if self.steps > 1 else g
        return memory["b"]

    def rmsprop(self, g, memory):
        alpha = self.settings.rms_decay
        memory["v"] = alpha * memory.get("v", 0) + (1 - alpha) * g**2
        memory["b"] = self.settings.momentum * memory.get("b", 0) + g / (np.sqrt(memory["v"]) + 1e-8)
        return memory["b"]

    def adam(self, g, memory):
        beta1, beta2 = self.settings.beta1, self.settings.beta2
        memory["m"] = beta1 * memory.get("m", 0) + (1 - beta1) * g
        memory["v"] = beta2 * memory.get("v", 0) + (1 - beta2) * g**2
        return memory["m"] / (1 - beta1**self.steps) / (np.sqrt(memory["v"] / (1 - beta2**self.steps)) + 1e-8)

    adamw = adam
