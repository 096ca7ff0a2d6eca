"""The study's results as Markdown."""

from collections.abc import Iterable, Sequence

from canvision_edge.study.results import Results, WholePhotos

_PAPER_SPLITS = 100
_FIGURES = (
    ("auroc", "AUROC", ".3f"),
    ("false_rejects", "False rejects", ".0%"),
    ("escapes", "Escapes", ".0%"),
)


def write_tables(results: Results) -> str:
    """Every table, with what was run and what was not."""
    blocks = ["# The paper's study"]
    if results.photos:
        blocks += _photos(results.photos)
    if results.patches:
        blocks += _patches(results)
    if results.not_run:
        blocks += ["## Not run", _list(results.not_run.items())]
    return "\n\n".join(blocks) + "\n"


def _photos(photos: WholePhotos) -> list[str]:
    shortened = f" The paper has {_PAPER_SPLITS}." if photos.splits < _PAPER_SPLITS else ""
    blocks = [
        "## Whole photos",
        (
            f"{photos.good} good and {photos.defective} defective photos of {photos.parts} parts. "
            f"Mean ± standard deviation over {photos.splits} random 75/25 splits by part."
            f"{shortened}"
        ),
    ]
    methods = list(next(iter(photos.results.values())))
    for field, title, style in _FIGURES:
        rows = []
        for mixture, summaries in photos.results.items():
            figures = (getattr(summaries[method], field) for method in methods)
            rows.append([mixture, *(f"{f.mean:{style}} ± {f.deviation:{style}}" for f in figures)])
        blocks.append(_table([title, *methods], rows))
    return blocks


def _patches(results: Results) -> list[str]:
    heads = ["Patch AUROC", "Sound patches flagged", "Marked patches missed", "Photo AUROC"]
    rows = [
        [
            name,
            *(f"{getattr(row.patches, field):{style}}" for field, _, style in _FIGURES),
            f"{row.photo_auroc:.3f}",
            f"{row.hit_rate:.0%}",
        ]
        for name, row in results.patches.items()
    ]
    chance = next(iter(results.patches.values())).chance_hit_rate
    return [
        "## Localisation",
        f"{results.split} A patch drawn at random has a hit rate of {chance:.0%}.",
        _table(["Method", *heads, "Hit rate"], rows),
        _list((name, row.ran) for name, row in results.patches.items()),
    ]


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    lines = [heads, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _list(items: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- {name}: {words}" for name, words in items)
