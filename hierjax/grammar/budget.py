"""A cap on work that ends in theory, but on some inputs not in a lifetime."""

from hierjax.errors import InputError


class Budget:
    """Allows so many steps, then raises `InputError(message)`."""

    __slots__ = ("_left", "_message")

    def __init__(self, steps: float, message: str) -> None:
        self._left = steps
        self._message = message

    def spend(self, steps: int = 1) -> None:
        """Counts steps as taken."""
        self._left -= steps
        if self._left < 0:
            raise InputError(self._message)
