"""Works out which photos show the same part, so that no split separates them."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from canvision_edge.datasets.samples import Sample

_Item = TypeVar("_Item")
_ROBOFLOW_COPY = re.compile(r"(_(jpe?g|png|bmp|tiff?|webp))?\.rf\.\w+$", re.IGNORECASE)
_LABEL_STUDIO_UPLOAD = re.compile(r"^[0-9a-f]{8}(-|__)(?=.)")
_COLLAPSED_SHARE = 0.9


def grouped(items: Iterable[_Item], key: Callable[[_Item], Hashable]) -> list[list[_Item]]:
    """Items with equal keys, in order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def find_duplicates(samples: Iterable[Sample]) -> list[list[Sample]]:
    """Groups of samples with identical files. Only files of equal length are read."""
    return [
        group
        for alike in grouped(samples, lambda sample: sample.path.stat().st_size)
        if len(alike) > 1
        for group in grouped(alike, lambda sample: _digest(sample.path))
        if len(group) > 1
    ]


def assign_parts(samples: Sequence[Sample], duplicates: Iterable[list[Sample]]) -> list[Sample]:
    """The samples with `part` taken from names of the form PART-SHOT, where that makes sense.

    In ``IMG-0001`` the prefix is no part. That shows when one or two prefixes cover nearly a whole
    class, and those photos keep the part that they came with.
    """
    parts: dict[Sample, str] = {}
    names = _original_names(samples)
    for members in grouped(samples, lambda s: (s.label, s.kind, s.split == "test")):
        sources = [_ROBOFLOW_COPY.sub("", names[sample]) for sample in members]
        prefixes = [source.rpartition("-")[0] for source in sources]
        commonest = dict(Counter(prefixes).most_common(2))
        collapsed = commonest if sum(commonest.values()) > _COLLAPSED_SHARE * len(members) else {}
        for sample, source, prefix in zip(members, sources, prefixes, strict=True):
            own = sample.part if source == names[sample] else source
            parts[sample] = prefix if prefix and prefix not in collapsed else own

    merged: dict[str, str] = {}

    def leader(part: str) -> str:
        while (above := merged.get(part, part)) != part:
            merged[part] = merged.get(above, above)  # halves the way for the next search
            part = merged[part]
        return part

    for first, *copies in duplicates:
        for copy in copies:
            merged[leader(parts[copy])] = leader(parts[first])
    return [replace(sample, part=leader(parts[sample])) for sample in samples]


def _original_names(samples: Sequence[Sample]) -> dict[Sample, str]:
    """Each photo's name without the random one that Label Studio puts before it.

    Dates and serial numbers look alike, but have no letters or are shared among photos.
    """
    stems = {sample: sample.path.stem for sample in samples}
    tags = Counter(stem[:8] for stem in set(stems.values()) if _LABEL_STUDIO_UPLOAD.match(stem))
    if all(map(str.isdigit, tags)) or max(tags.values()) > 1:
        return stems
    return {sample: _LABEL_STUDIO_UPLOAD.sub("", stem) for sample, stem in stems.items()}


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
