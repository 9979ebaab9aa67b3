"""PyTorch: fused optimizers, the data in one tensor with no DataLoader, and denormals flushed.

`torch.compile` on the model makes these small steps slower.
"""

from itertools import pairwise

import torch
from torch import nn

torch.set_flush_denormal(True)


def can(work):
    return work.networks == 1 and len(work.layouts) == 1


class Trainer:
    def __init__(self, work, layout):
        torch.manual_seed(0)
        self.inputs, self.labels, *self.validation = map(torch.tensor, work.examples())
        layers = []
        for inputs, units in pairwise((self.inputs.shape[1], *layout.hidden)):
            layers.append(linear(inputs, units, nn.init.kaiming_normal_))
            layers += [nn.BatchNorm1d(units)] if layout.batch_norm else []
            layers.append(nn.ReLU(inplace=True))
            layers += [nn.Dropout(layout.dropout)] if layout.dropout else []
        self.model = nn.Sequential(*layers, linear(layout.hidden[-1], work.classes, nn.init.xavier_uniform_))
        rule = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}[layout.optimizer]
        self.optimizer = rule(self.model.parameters(), work.rates[0], fused=True)
        self.epochs, self.batch_size, self.steps = work.epochs, layout.batch_size, 0

    def go(self):
        for _ in range(self.epochs):
            for rows in torch.randperm(len(self.inputs)).split(self.batch_size):
                self.optimizer.zero_grad()
                nn.functional.cross_entropy(self.model(self.inputs.index_select(0, rows)), self.labels[rows]).backward()
                self.optimizer.step()
                self.steps += 1
            self.validate()

    @torch.inference_mode()
    def validate(self):
        scores, truth = self.model.eval()(self.validation[0]), self.validation[1]
        self.curves = nn.functional.cross_entropy(scores, truth).item(), (scores.argmax(1) == truth).float().mean()
        self.model.train()

    def size(self):
        return sum(tensor.numel() for tensor in self.model.parameters()), self.steps

    def accuracy(self):
        return self.curves[-1]


def linear(inputs, units, draw):
    layer = nn.Linear(inputs, units)
    draw(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def predictor(network):
    layers = [(torch.tensor(w), torch.tensor(b)) for w, b in zip(network.weights, network.biases, strict=True)]

    @torch.inference_mode()
    def predict(images):
        x = torch.from_numpy(images)
        for layer in layers[:-1]:
            x = nn.functional.linear(x, *layer).relu_()
        return nn.functional.linear(x, *layers[-1]).argmax(1).numpy()

    return predict
