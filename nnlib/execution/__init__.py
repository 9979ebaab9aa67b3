"""Running jobs: on local threads or on Dask, within the memory, and from checkpoints."""
