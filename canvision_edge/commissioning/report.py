"""The picture report: one HTML file that needs no other."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from canvision_edge.commissioning.calibrate import Section
from canvision_edge.core.files import write_atomically
from canvision_edge.devices.calibration import png_base64

_STYLE = """
body { font: 16px/1.4 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
figure { display: inline-block; margin: 0 1rem 1rem 0 } img { max-width: 100% }
table { border-collapse: collapse; width: 100% } .fix { background: #ffe9c7 }
th, td { border-top: 1px solid #ccc; padding: .3rem .6rem; text-align: left }
"""


def save_report(path: Path, title: str, sections: Sequence[Section]) -> None:
    """Write what to fix, and then each view's pictures and figures."""
    fixes = [f"{s.view}: {row.fix}" for s in sections for row in s.rows if row.fix]
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>',
        f"<style>{_STYLE}</style><h1>{escape(title)}</h1>",
        "<h2>To fix</h2><ol>" if fixes else "<p>There is nothing to fix.</p><ol>",
        *(f"<li>{escape(fix)}</li>" for fix in fixes),
        "</ol>",
    ]
    for section in sections:
        parts.append(f"<h2>{escape(section.view)}</h2>")
        parts += (
            f'<figure><img alt="{escape(caption)}" src="data:image/png;base64,{png_base64(image)}">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
            for caption, image in section.pictures.items()
        )
        lines = (
            f'<tr class="{"fix" if row.fix else "fine"}"><th>{escape(row.name)}</th>'
            f"<td>{escape(row.value)}</td><td>{escape(row.fix or '')}</td></tr>"
            for row in section.rows
        )
        parts += ["<table>", *lines, "</table>"]
    write_atomically(path, "\n".join(parts).encode(errors="replace"))
