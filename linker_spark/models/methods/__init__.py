"""Every `Model` subclass in these modules that sets `method` is a `--method`.

All of them are imported whenever `linker` starts, so they import scipy, numba, PyTorch, pandas and
pyspark inside their functions.
"""
