"""The same MLP in each library, each in its fastest form. A module has:

- `can(work)`: whether the library is in the running for this work;
- `Trainer(work, layout)`, whose `go()` trains every rate and seed for `work.epochs` epochs, validating after each,
  whose `size()` counts the parameters and steps, and whose `accuracy()` is the mean of the last validation;
- `predictor(network)`, a function from a NumPy array of images to a NumPy array of labels.
"""
