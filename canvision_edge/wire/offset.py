"""Place a station's times on this machine's clock, from round trips alone."""

from dataclasses import dataclass

_DRIFT = 0.001  # two clocks that NTP slews in opposite directions at its fastest
_ROUNDING_NS = 2000


@dataclass(frozen=True, slots=True)
class Offset:
    """What to add to the station's monotonic clock to get ours: known to lie between two bounds.

    The station read its clock after a request left here and before the answer came back. That
    holds whatever either clock says, and however the delay was split between the two ways.
    """

    at_ns: int
    least_ns: int
    most_ns: int

    @classmethod
    def measure(cls, sent_ns: int, station_ms: float, received_ns: int) -> "Offset":
        """The bounds that one round trip proves."""
        station_ns = round(station_ms * 1e6)
        slack_ns = _ROUNDING_NS + round(_DRIFT * (received_ns - sent_ns))
        return cls(sent_ns, sent_ns - station_ns - slack_ns, received_ns - station_ns + slack_ns)

    def narrowed(self, newer: "Offset") -> "Offset":
        """What both prove. If they disagree a clock has jumped, and only the newer holds."""
        least_ns, most_ns = self._bounds(newer.at_ns)
        least_ns, most_ns = max(least_ns, newer.least_ns), min(most_ns, newer.most_ns)
        return Offset(newer.at_ns, least_ns, most_ns) if least_ns <= most_ns else newer

    def here_ns(self, station_ms: float) -> tuple[int, int]:
        """The earliest and the latest that our clock can have read at a time of the station's."""
        station_ns = round(station_ms * 1e6)
        least_ns, most_ns = self._bounds(station_ns + self.least_ns)
        return station_ns + least_ns, station_ns + most_ns

    def there_ms(self, here_ns: int) -> float:
        """The earliest that the station's clock can read at a time of ours."""
        return (here_ns - self._bounds(here_ns)[1]) / 1e6

    def _bounds(self, at_ns: int) -> tuple[int, int]:
        slack_ns = round(_DRIFT * abs(at_ns - self.at_ns))
        return self.least_ns - slack_ns, self.most_ns + slack_ns
