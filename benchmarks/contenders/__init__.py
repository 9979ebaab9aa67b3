"""The same MLP in each library, each in its fastest form. A module has:

- `can(work)`: whether the library is in the running for this work;
- `Trainer(work, layout)`, whose `go()` trains every rate and seed for `work.epochs` more epochs and returns when they
  are done, and whose `accuracy()` is their mean on the test rows;
- `predictor(network)`, a function from a NumPy array of images to a NumPy array of labels.
"""
