"""Where notices go: the `linker` logger, so that standard output holds results alone."""

import logging

log = logging.getLogger("linker")
