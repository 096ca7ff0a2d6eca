"""Labelled patches: what the GP is fitted to, and what a model remembers of them."""

from dataclasses import dataclass, fields

import numpy as np

from canvision_edge.vision.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Patches:
    """Labelled codes.

    Attributes:
        codes: (patches, units).
        places: Each one's cell, counted along the rows.
        labels: 0 for sound, 1 + the index of a kind, or 255 for a defect of no named kind.
        weights: How many observations each counts for.
    """

    codes: Floats
    places: Integers
    labels: Integers
    weights: Floats

    def __getitem__(self, chosen: Integers) -> "Patches":
        return Patches(*(getattr(self, field.name)[chosen] for field in fields(self)))


def join_patches(groups: list[Patches]) -> Patches:
    """All the groups' patches, in order."""
    columns = ([getattr(group, field.name) for group in groups] for field in fields(Patches))
    return Patches(*map(np.concatenate, columns))
