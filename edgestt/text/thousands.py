"""Most languages say 12,345 as they say 12,000, and then an ending that is the same for every thousand.

So a range of ten thousand numbers needs only ten beginnings and a thousand endings.
"""

import functools

from edgestt.text.spoken import Speller

_MODEL = "3"  # The endings are taken from this thousand, in which no number is read as a year.
_PROBES = ("001", "015", "021", "080", "100", "101", "200", "999")


class Thousands:
    def __init__(self, speller: Speller) -> None:
        self._readings = functools.cache(speller.readings)

    def beginning(self, thousands: str) -> str | None:
        """How the numbers with these digits before their last three begin, or None if they follow no such rule."""
        if not thousands.lstrip("-"):
            return None
        beginning = self._readings(f"{thousands}000")[0]
        for digits in _PROBES:
            if self._readings(thousands + digits) != [beginning + ending for ending in self.endings(digits)]:
                return None
        return beginning

    def endings(self, digits: str) -> list[str]:
        beginning = self._readings(f"{_MODEL}000")[0]
        return [reading.removeprefix(beginning) for reading in self._readings(_MODEL + digits)]
