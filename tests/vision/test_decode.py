import io
import re
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from canvision_edge.core import ImageError
from canvision_edge.vision import decode
from canvision_edge.vision.decode import check_image, read_image, read_mask, read_size

BGR = cv2.resize(np.random.default_rng(0).integers(0, 256, (3, 4, 3), np.uint8), (64, 48))
PICTURE = Image.fromarray(BGR[..., ::-1])
FORMS = [
    ("JPEG", {"quality": 98, "subsampling": 0}),
    ("JPEG", {"quality": 98, "subsampling": 0, "progressive": True}),
    ("PNG", {}),
    ("BMP", {}),
    ("TIFF", {}),
    ("TIFF", {"compression": "tiff_lzw"}),
    ("WEBP", {"lossless": True}),
]


def encoded(form, options):
    buffer = io.BytesIO()
    PICTURE.save(buffer, form, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(("form", "options"), FORMS)
def test_every_format_gives_the_same_pixels_whatever_the_name(tmp_path, form, options):
    path = tmp_path / "Boîte nº 1 [é].JPG"
    path.write_bytes(encoded(form, options))
    image = read_image(path)
    assert image.dtype == np.uint8
    assert image.flags.writeable
    np.testing.assert_allclose(image, BGR, atol=6 if form == "JPEG" else 0)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_depth_and_alpha_change_nothing(tmp_path, suffix, channels, dtype):
    stored = np.dstack([BGR, np.full(BGR.shape[:2], 255, np.uint8)])[..., :channels]
    cv2.imwrite(tmp_path / f"a{suffix}", stored.astype(dtype) * (np.iinfo(dtype).max // 255))
    expected = BGR if channels > 1 else BGR[..., [0, 0, 0]]
    np.testing.assert_array_equal(read_image(tmp_path / f"a{suffix}"), expected)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_to_pixels_and_size(tmp_path, suffix, orientation):
    path, reference = tmp_path / f"a{suffix}", PICTURE.copy()
    reference.getexif()[ExifTags.Base.Orientation] = orientation
    options = FORMS[0][1] if suffix == ".jpg" else {"lossless": True}
    PICTURE.save(path, exif=reference.getexif(), **options)
    upright = ImageOps.exif_transpose(reference)
    assert read_size(path) == upright.size
    np.testing.assert_allclose(read_image(path)[..., ::-1], upright, atol=6)


@pytest.mark.parametrize(("form", "options"), FORMS)
@pytest.mark.parametrize("share", [0, 0.02, 0.5, 0.97])
def test_a_cut_off_file_is_named_and_nothing_is_printed(tmp_path, capfd, form, options, share):
    path, data = tmp_path / "can.img", encoded(form, options)
    path.write_bytes(data[: int(len(data) * share)])
    for read in read_image, check_image:
        with pytest.raises(ImageError, match=r"can\.img.*(cut off|empty)"):
            read(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("ending", [bytes(4000), b"\xff\xd9"], ids=["zeros", "end marker"])
def test_a_cut_off_jpeg_is_refused_however_it_ends(tmp_path, ending):
    data = encoded(*FORMS[0])
    (tmp_path / "a.jpg").write_bytes(data[: len(data) // 2] + ending)
    for read in read_image, check_image:
        with pytest.raises(ImageError, match="cut off"):
            read(tmp_path / "a.jpg")


def test_a_whole_jpeg_with_a_cameras_padding_is_read(tmp_path):
    data = encoded(*FORMS[0])
    (tmp_path / "a.jpg").write_bytes(data[:-2] + bytes(40) + data[-2:] + b"trailer")
    np.testing.assert_allclose(read_image(tmp_path / "a.jpg"), BGR, atol=6)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gone.jpg", "no such file"), ("text.jpg", "not a JPEG"), ("", "not a file"), ("f.tif", "32")],
)
def test_what_is_no_photo_is_named_with_the_cause(tmp_path, name, cause):
    (tmp_path / "text.jpg").write_text("<html>Not found</html>")
    Image.new("F", (8, 8)).save(tmp_path / "f.tif")
    with pytest.raises(ImageError, match=f"{re.escape(str(tmp_path / name))}: .*{cause}"):
        read_image(tmp_path / name)


@pytest.mark.parametrize("side", [9_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    data = bytearray(encoded("BMP", {}))
    data[18:26] = side.to_bytes(4, "little") * 2
    (tmp_path / "a.bmp").write_bytes(data)
    with pytest.raises(ImageError, match="80 megapixels"):
        read_image(tmp_path / "a.bmp")


def test_too_large_a_file_is_refused(tmp_path):
    with (tmp_path / "a.png").open("wb") as file:
        file.truncate(decode.MAX_FILE_BYTES + 1)
    with pytest.raises(ImageError, match="256 MB"):
        read_image(tmp_path / "a.png")


def test_threads_read_the_same_pixels(tmp_path):
    PICTURE.save(tmp_path / "a.png")
    with ThreadPoolExecutor(4) as pool:
        assert all(
            (image == BGR).all() for image in pool.map(read_image, [tmp_path / "a.png"] * 20)
        )


@pytest.mark.parametrize(
    ("mode", "background", "ink"),
    [
        ("1", 0, 1),
        ("L", 0, 1),
        ("L", 60, 255),
        ("L", 3, 255),
        ("I;16", 0, 65535),
        ("RGB", 0, (0, 0, 90)),
        ("RGBA", (0, 0, 0, 255), "red"),
        ("RGBA", (255, 255, 255, 0), "red"),
        ("RGBA", (0, 0, 0, 0), "black"),
    ],
)
def test_masks_are_read_in_any_form(tmp_path, mode, background, ink):
    mask = Image.new(mode, (6, 4), background)
    mask.paste(Image.new(mode, (2, 1), ink), (1, 2))
    mask.save(tmp_path / "m.png")
    assert np.argwhere(read_mask(tmp_path / "m.png")).tolist() == [[2, 1], [2, 2]]
