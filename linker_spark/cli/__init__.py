"""Flags to library calls, defined once for `jobs/` and for `linker`."""
