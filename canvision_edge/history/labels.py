"""What people say that photos show. A label holds its own copy of the can and the photo."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from canvision_edge.core.files import write_atomically
from canvision_edge.history.audit import add_line
from canvision_edge.history.cans import Cans
from canvision_edge.history.database import HistoryError, NotStoredError, check_empty, plain
from canvision_edge.history.photos import encode_scores
from canvision_edge.history.stored import CAN, LABEL, Can, Label, Mark


class Labels(Cans):
    """Stores and exports labels. Each change is audited."""

    def label(
        self,
        number: int,
        view: str,
        /,
        *,
        good: bool,
        marks: Sequence[Mark] = (),
        by: str,
        note: str = "",
    ) -> Label:
        """Label one view of the can with this ``id``, in place of any earlier label."""
        can, photo = self.can(number), self.photo(number, view)
        if good and marks:
            raise HistoryError("A good can has no defects. Remove the boxes, or call it defective.")
        height, width = photo.image().shape[:2]
        checked = tuple(_checked(mark, width, height) for mark in marks)
        label = Label(good, checked, plain(by), plain(note), time.time())
        bare = replace(can, views=tuple(replace(v, has_photo=False, label=None) for v in can.views))
        texts = LABEL.dump_json(label).decode(), CAN.dump_json(bare).decode()
        with self.records.writing() as db:
            db.execute(
                "INSERT OR REPLACE INTO labels VALUES (?, ?, ?, ?, ?, ?, ?)",
                (number, view, can.recipe, *texts, encode_scores(photo.scores), photo.jpeg),
            )
            said = {key: value for key, value in asdict(label).items() if key not in {"by", "at_s"}}
            add_line(db, by, "label", {"can": number, "can_id": can.can_id, "view": view, **said})
        return label

    def unlabel(self, number: int, view: str, /, *, by: str) -> None:
        """Remove a label, and its copy of the photo."""
        with self.records.writing() as db:
            gone = db.execute("DELETE FROM labels WHERE can = ? AND view = ?", (number, view))
            if not gone.rowcount:
                raise NotStoredError(f"Can {number} has no label on {view!r}. Look at it again.")
            add_line(db, by, "unlabel", {"can": number, "view": view})

    def labelled(self, *, recipe: str | None = None, view: str | None = None) -> tuple[Can, ...]:
        """The cans that have a label, newest first. Only their labelled views claim a photo."""
        with self.records.reading() as db:
            rows = db.execute(
                """SELECT verdict FROM labels WHERE recipe = ifnull(?, recipe)
                   AND view = ifnull(?, view) GROUP BY can ORDER BY can DESC""",
                (recipe, view),
            ).fetchall()
        return self._with_labels(CAN.validate_json(row[0]) for row in rows)

    def export_labels(self, folder: Path, *, recipe: str | None = None) -> dict[str, int]:
        """Write ``VIEW/good`` and ``VIEW/defective``, with boxes as LabelMe. Count each view's."""
        check_empty(folder)
        counts: Counter[str] = Counter()
        for can in self.labelled(recipe=recipe):
            for view in can.views:
                if (label := view.label) is None:
                    continue
                kind = "good" if label.good else "defective"
                path = folder / view.name / kind / f"can{can.id:08}.jpg"
                write_atomically(path, self.photo(can.id, view.name).jpeg)
                if label.marks:
                    write_atomically(path.with_suffix(".json"), _labelme(path.name, label.marks))
                counts[view.name] += 1
        return dict(counts)


def _checked(mark: Mark, columns: int, rows: int) -> Mark:
    x, y, width, height = mark.box
    if not (0 <= x < x + width <= columns and 0 <= y < y + height <= rows):
        raise HistoryError(
            f"The box {list(mark.box)} is empty or leaves the photo of {columns}×{rows} pixels. "
            "Draw it again."
        )
    if not (kind := plain(mark.kind).strip()):
        raise HistoryError("A box has no kind. Name the defect, such as dent.")
    return Mark((int(x), int(y), max(int(width), 1), max(int(height), 1)), kind)


def _labelme(photo: str, marks: Sequence[Mark]) -> bytes:
    shapes = [
        {"label": mark.kind, "shape_type": "rectangle", "points": [[x, y], [x + width, y + height]]}
        for mark in marks
        for x, y, width, height in [mark.box]
    ]
    return json.dumps({"imagePath": photo, "imageData": None, "shapes": shapes}).encode()
