"""Processor time of the commands and API calls, on a small input and on two large ones.

    python benchmarks/commands.py WORK_FOLDER

The inputs are simulated photos, written at the first run: 20, then 7,000 (ten times a usual data
set), then 20 of 12 megapixels, on their side with an EXIF rotation as a phone saves them.
"""

import argparse
import math
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from PIL import ExifTags, Image
from runs import print_table

import canvision_edge
from canvision_edge.cli._demo import demo_model
from canvision_edge.datasets.files import find_photos
from canvision_edge.simulation.photos import write_photos
from canvision_edge.vision.decode import read_image

_FEW, _MANY = 20, 7000
_PHONE_SIZE = 3000, 4000
_MOST_CANS = 400  # of `replay`, which keeps to the clock, and of the calls that take one photo
_MODEL = demo_model("side")


def write_inputs(work: Path) -> dict[str, Path]:
    """The folders by name. No two files are alike, though their pictures repeat."""
    few, many, phone = (work / name for name in ("few", "many", "phone"))
    if not (written := work / "written").exists():
        write_photos(few, "side", good=15, defective=_FEW - 15, seed=11)
        for path in few.glob("*/*"):
            kind = path.parent.name
            for folder in many, phone:
                (folder / kind).mkdir(parents=True, exist_ok=True)
            content = path.read_bytes()
            for copy in range(_MANY // _FEW):
                (many / kind / f"{copy}{path.name}").write_bytes(content + bytes(copy))
            exif = Image.Exif()
            exif[ExifTags.Base.Orientation] = 6
            with Image.open(path) as image:
                turned = image.transpose(Image.Transpose.ROTATE_90)
            turned.resize(_PHONE_SIZE[::-1]).save(phone / kind / path.name, exif=exif, quality=92)
        written.touch()
    return {f"{_FEW} photos": few, f"{_MANY:,} photos": many, f"{_FEW} of 12 megapixels": phone}


def seconds(work: Callable[[], object]) -> float:
    """Processor time, of all threads and child processes."""

    def used() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start = used()
    work()
    return used() - start


def command(*arguments: object) -> str:
    """The time of a command, with its start."""
    line = [sys.executable, "-m", "canvision_edge", *map(str, arguments)]

    def run() -> None:
        result = subprocess.run(line, check=False, capture_output=True, text=True)
        if result.returncode:
            sys.exit(f"{arguments[0]} failed:\n{result.stderr[-2000:]}")

    return f"{seconds(run):.2f} s"


def time_folder(folder: Path, work: Path) -> dict[str, str]:
    """The time of everything that takes photos."""
    photos, model = find_photos(folder), canvision_edge.load_model(_MODEL)
    cans, image = min(len(photos), _MOST_CANS), read_image(photos[0])
    rate = 300 if image.shape[0] == _PHONE_SIZE[1] else 3000
    view = "--model", f"side={_MODEL}", "--images", f"side={folder}"
    line = "--rate", rate, "--count", cans, "--publish", f"ipc://{work / 'verdicts'}"

    def each(call: Callable[[Path], object]) -> str:
        return f"{seconds(lambda: list(map(call, photos[:cans]))) / cans * 1000:.1f} ms"

    def evaluate() -> None:
        canvision_edge.evaluate(model, folder).save(work / "report.html")

    return {
        "dataset": command("dataset", folder),
        "inspect": command("inspect", "--model", _MODEL, "--json", folder),
        "evaluate": command("evaluate", folder, "--model", _MODEL, "--out", work / "report.html"),
        f"replay, up to {_MOST_CANS} cans": command("replay", *view, *line),
        "evaluate() and save()": f"{seconds(evaluate):.2f} s",
        "Model.inspect(path), each": each(model.inspect),
        "Model.inspect(array), each": each(lambda _: model.inspect(image, order="rgb")),
    }


def time_others(work: Path) -> dict[str, str]:
    """The time of everything else."""

    def simulate(count: int, size: str) -> str:
        folder, defective = work / f"simulated-{time.time_ns()}", math.ceil(count / 4)
        counts = "--good", count - defective, "--defective", defective
        return command("simulate", folder, *counts, "--size", size)

    model = canvision_edge.load_model(_MODEL)
    return {
        "--help": command("--help"),
        f"simulate, {_FEW} photos": simulate(_FEW, "384x512"),
        f"simulate, {10 * _FEW} photos": simulate(10 * _FEW, "384x512"),
        "simulate, 2 of 1456×1088": simulate(2, "1456x1088"),
        "load_model()": f"{seconds(lambda: canvision_edge.load_model(_MODEL)):.2f} s",
        "Model.save()": f"{seconds(lambda: model.save(work / 'copy.cvmodel')):.2f} s",
    }


def main() -> None:
    """Print two tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, metavar="WORK_FOLDER")
    work = parser.parse_args().work.absolute()
    inputs = write_inputs(work)
    print_table("Processor time", ["Work", "Time"], time_others(work).items())
    columns = [time_folder(folder, work) for folder in inputs.values()]
    rows = [[row, *(times[row] for times in columns)] for row in columns[0]]
    print_table("Processor time, by input", ["Work", *inputs], rows)


if __name__ == "__main__":
    main()
