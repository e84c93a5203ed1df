"""Where markers and labels go on a map of the disc, which has radius 100, north up and west to the right."""

import math
from dataclasses import dataclass

_LABEL_HALF_WIDTH, _LABEL_HALF_HEIGHT = 13, 4
_FARTHEST_LABEL = 102

_Box = tuple[float, float, float, float]  # the centre, half the width and half the height


@dataclass(frozen=True)
class Marker:
    """An unknown latitude is drawn as 0, and a patch behind the limb on the limb."""

    patch: int
    regions: list[int]
    latitude: float
    longitude: float
    probability_c: float | None
    probability_m: float | None

    @property
    def has_latitude(self) -> bool:
        return math.isfinite(self.latitude)

    @property
    def centre(self) -> tuple[float, float]:
        north = math.radians(self.latitude if self.has_latitude else 0)
        west = math.radians(min(90, max(-90, self.longitude)))
        return round(100 * math.cos(north) * math.sin(west), 1), round(-100 * math.sin(north), 1)

    @property
    def radius(self) -> float:
        return round(2 + 6 * math.sqrt(self.probability_c or 0), 1)


def place_labels(markers: list[Marker]) -> list[tuple[str, float, float]]:
    """Each numbered marker's text and its centre, on the side where it covers least."""
    taken: list[_Box] = [(*marker.centre, marker.radius, marker.radius) for marker in markers]
    labels = []
    for marker in (marker for marker in markers if marker.regions):
        x, y = marker.centre
        across, down = marker.radius + _LABEL_HALF_WIDTH, marker.radius + _LABEL_HALF_HEIGHT
        sides = [(x, y - down), (x, y + down), (x - across, y), (x + across, y)]
        boxes = [
            (min(_FARTHEST_LABEL, max(-_FARTHEST_LABEL, left)), top, _LABEL_HALF_WIDTH, _LABEL_HALF_HEIGHT)
            for left, top in sides
        ]
        best = min(boxes, key=lambda box: round(sum(_overlap(box, other) for other in taken)))
        taken.append(best)
        labels.append(
            (f"{marker.regions[0]}{'+' * (len(marker.regions) > 1)}", round(best[0], 1), round(best[1], 1))
        )
    return labels


def _overlap(one: _Box, other: _Box) -> float:
    return math.prod(
        max(0, one[axis + 2] + other[axis + 2] - abs(one[axis] - other[axis])) for axis in (0, 1)
    )
