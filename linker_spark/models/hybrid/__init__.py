"""The parts of `--method hybrid`."""
