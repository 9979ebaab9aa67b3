"""JAX: an epoch is one jitted scan, vmapped over rates and seeds, with its state donated.

The default random generator draws dropout faster than `rbg` does.
"""

from functools import partial
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np


def can(work):
    return True


def initial(layout, features, classes, key):
    layers, running = [], []
    for depth, (inputs, units) in enumerate(pairwise(layout.widths(features, classes))):
        is_hidden = depth < len(layout.hidden)
        is_relu = is_hidden and layout.activation.name == "relu"
        draw = jax.nn.initializers.he_normal() if is_relu else jax.nn.initializers.glorot_uniform()
        layers.append({"weights": draw(jax.random.fold_in(key, depth), (inputs, units)), "biases": jnp.zeros(units)})
        if is_hidden and layout.batch_norm:
            layers[-1] |= {"gain": jnp.ones(units), "shift": jnp.zeros(units)}
            running.append((jnp.zeros(units), jnp.ones(units)))
    moments = [jax.tree.map(jnp.zeros_like, layers) for _ in range(2 * (layout.optimizer == "adam"))]
    return layers, running, moments, jnp.zeros(())


def forward(layout, layers, running, x, key=None):
    """Training, if there is a key to draw dropout from."""
    running = list(running)
    for depth, layer in enumerate(layers[:-1]):
        x = x @ layer["weights"] + layer["biases"]
        if layout.batch_norm:
            mean, variance = running[depth] if key is None else (x.mean(0), x.var(0))
            running[depth] = 0.9 * running[depth][0] + 0.1 * mean, 0.9 * running[depth][1] + 0.1 * variance
            x = (x - mean) * (jax.lax.rsqrt(variance + 1e-5) * layer["gain"]) + layer["shift"]
        x = getattr(jax.nn, layout.activation.name)(x)
        if layout.dropout and key is not None:
            kept = jax.random.bernoulli(jax.random.fold_in(key, depth), 1 - layout.dropout, x.shape)
            x = jnp.where(kept, x / (1 - layout.dropout), 0)
    return x @ layers[-1]["weights"] + layers[-1]["biases"], running


def step(layout, inputs, labels, rate, key, state, rows):
    layers, running, moments, count = state

    def loss(layers):
        scores, updated = forward(layout, layers, running, inputs[rows], jax.random.fold_in(key, count.astype(int)))
        return -(jax.nn.log_softmax(scores) * jax.nn.one_hot(labels[rows], scores.shape[1])).sum() / len(rows), updated

    (value, running), change = jax.value_and_grad(loss, has_aux=True)(layers)
    count += 1
    if layout.optimizer == "adam":
        first = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, moments[0], change)
        second = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, moments[1], change)
        scales, moments = (1 / (1 - 0.9**count), 1 / (1 - 0.999**count)), [first, second]
        change = jax.tree.map(lambda m, v: scales[0] * m / (jnp.sqrt(scales[1] * v) + 1e-8), first, second)
    return (jax.tree.map(lambda w, c: w - rate * c, layers, change), running, moments, count), value


def epoch(layout, state, rate, key, order, inputs, labels, validation):
    take_step = partial(step, layout, inputs, labels, rate, key)
    unroll = 2 if max(layout.hidden) < 100 else 1  # the fastest of 1, 2, 4 and 8
    whole = len(order) // layout.batch_size * layout.batch_size
    state, losses = jax.lax.scan(take_step, state, order[:whole].reshape(-1, layout.batch_size), unroll=unroll)
    if whole < len(order):
        state, _ = take_step(state, order[whole:])
    scores, truth = forward(layout, *state[:2], validation[0])[0], validation[1]
    loss = -jnp.take_along_axis(jax.nn.log_softmax(scores), truth[:, None], axis=1).mean()
    return state, (losses.mean(), loss, (scores.argmax(1) == truth).mean())


class Trainer:
    def __init__(self, work, layout):
        self.inputs, self.labels, *self.validation = map(jnp.asarray, work.examples())
        self.work, self.random, self.steps = work, np.random.default_rng(0), 0
        self.rates, self.keys = jnp.array(work.rates), jax.random.split(jax.random.key(0), work.seeds)
        start, train = partial(initial, layout, self.inputs.shape[1], work.classes), partial(epoch, layout)
        if work.networks > 1:  # a seed's rates share their batches
            train = jax.vmap(jax.vmap(train, (0, 0, *[None] * 5)), (0, None, 0, 0, *[None] * 3))
            self.start = jax.jit(jax.vmap(lambda key: jax.vmap(lambda _: start(key))(self.rates)))
        else:
            self.rates, self.keys, self.state = self.rates[0], self.keys[0], start(self.keys[0])
        self.train = jax.jit(train, donate_argnums=0)

    def go(self):
        if self.work.networks > 1:
            self.state = self.start(self.keys)
        for _ in range(self.work.epochs):
            order = np.array([self.random.permutation(self.work.rows) for _ in range(self.work.seeds)]).squeeze()
            data = self.inputs, self.labels, self.validation
            self.state, self.curves = self.train(self.state, self.rates, self.keys, order, *data)
        self.steps = int(self.state[-1].min()) + (self.steps if self.work.networks > 1 else 0)  # waits for the result

    def size(self):
        return sum(array.size for array in jax.tree.leaves(self.state[0])), self.steps

    def accuracy(self):
        return self.curves[-1].mean()


def predictor(network):
    layers = [(jnp.asarray(w.T), jnp.asarray(b)) for w, b in zip(network.weights, network.biases, strict=True)]

    @jax.jit
    def predict(layers, x):
        for weights, biases in layers[:-1]:
            x = jax.nn.relu(x @ weights + biases)
        return (x @ layers[-1][0] + layers[-1][1]).argmax(1)

    return lambda images: np.asarray(predict(layers, images))
