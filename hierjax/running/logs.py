"""Shows our messages and the libraries' errors. Orbax and TFDS share absl's one logger."""

import contextlib
import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from absl.logging import get_absl_logger

_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"


def start() -> None:
    """From now on, on standard error."""
    handler = logging.StreamHandler(sys.stderr)
    handler.addFilter(_is_shown)
    logger = get_absl_logger()
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)


@contextlib.contextmanager
def shown() -> Iterator[None]:
    """For a while, since a program that calls us may have its own use for the logger."""
    logger = get_absl_logger()
    handlers, propagate, level = logger.handlers, logger.propagate, logger.level
    start()
    try:
        yield
    finally:
        logger.handlers, logger.propagate = handlers, propagate
        logger.setLevel(level)


def _is_shown(record: logging.LogRecord) -> bool:
    # Orbax logs a failed save from each of its threads, and then raises the error for us.
    is_news = record.levelno >= logging.ERROR and not record.exc_info
    return is_news or record.pathname.startswith(_PACKAGE)
