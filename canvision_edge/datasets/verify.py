"""Decodes every photo of a data set, to find those that are cut off."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from canvision_edge.core import ImageError
from canvision_edge.datasets.samples import Dataset, Problem, Sample
from canvision_edge.vision.decode import check_image

_THREADS = 2  # each holds one decoded photo, which may be large


def verify_photos(dataset: Dataset, on_photo: Callable[[], object] = lambda: None) -> Dataset:
    """The data set with its unreadable photos moved to `problems`."""

    def check(sample: Sample) -> Problem | None:
        on_photo()
        try:
            check_image(sample.path)
        except ImageError as error:
            return Problem(sample.path, str(error))
        return None

    with ThreadPoolExecutor(_THREADS) as pool:
        return dataset.without(list(filter(None, pool.map(check, dataset.samples))))
