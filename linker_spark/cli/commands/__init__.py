"""One module per command: a docstring, `add_arguments(parser)` and `run(args)`.

A module imports the library inside `run`, so that `--help` and a mistyped flag answer at once.
"""
