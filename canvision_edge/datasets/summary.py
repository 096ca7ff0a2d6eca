"""Says in a few lines what a data set holds."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from canvision_edge.datasets.samples import Dataset, Label, Sample

_MAX_NAMED = 5


def summarise(dataset: Dataset) -> RenderableType:
    """Counts by class and kind, sizes, duplicates, and photos with empty or missing labels."""
    samples = dataset.samples
    sizes = Counter(sample.size for sample in samples if sample.size).most_common()
    lines = [
        f"Layout: {', '.join(dataset.formats) or 'no labels found'}",
        f"Photos: {len(samples)}",
        f"Parts: {len({sample.part for sample in samples})}",
        f"Sizes: {_some([f'{width}×{height} ({count})' for (width, height), count in sizes])}",
    ]
    notable = {
        "Good only because their labels are empty": [
            str(sample.path) for sample in samples if sample.presumed_good
        ],
        "Unlabelled, with no class folder and a missing label file": [
            str(sample.path) for sample in samples if sample.label is Label.UNLABELLED
        ],
        "Groups of duplicates": [" = ".join(map(str, group)) for group in dataset.duplicates],
    }
    notes = [
        f"\n{title}: {len(names)}\n  " + _some(names, "\n  ")
        for title, names in notable.items()
        if names
    ]
    return Group(*map(_text, lines), _classes(samples), *_kinds(samples), *map(_text, notes))


def _classes(samples: Sequence[Sample]) -> Table:
    counts = Counter((sample.split, sample.label) for sample in samples)
    splits = Counter(sample.split for sample in samples)
    return _table(
        ("Split", *Label),
        (
            (split or ("all" if len(splits) == 1 else "none"), *(counts[split, x] for x in Label))
            for split in ("train", "val", "test", None)
            if splits[split]
        ),
    )


def _kinds(samples: Sequence[Sample]) -> list[Table]:
    photos = Counter(kind for sample in samples for kind in sample.kinds)
    marks = Counter(mark.kind for sample in samples for mark in sample.marks)
    rows = [(kind, count, marks[kind]) for kind, count in photos.most_common()]
    return [_table(("Kind", "photos", "marks"), rows)] if rows else []


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    table = Table(headings[0])
    for heading in headings[1:]:
        table.add_column(heading, justify="right")
    for row in rows:
        table.add_row(*map(_text, row))
    return table


def _some(names: Sequence[str], separator: str = ", ") -> str:
    more = [f"and {len(names) - _MAX_NAMED} more"] if len(names) > _MAX_NAMED else []
    return separator.join([*names[:_MAX_NAMED], *more])


def _text(value: object) -> Text:
    """Never markup, and printable even if it is a file name in some other encoding."""
    return Text(str(value).encode(errors="replace").decode(), overflow="fold")
