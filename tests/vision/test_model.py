"""A model is plain data, written whole or not at all, and refused by name if anything is off."""

import hashlib
import io
import json
import os
import zipfile

import numpy as np
import pytest

from canvision_edge.core import CanvisionError, ModelError
from canvision_edge.vision.model import MOST_BYTES, load_model, save_model


@pytest.fixture
def path(tmp_path, side_model):
    save_model(side_model, tmp_path / "side.cvmodel")
    return tmp_path / "side.cvmodel"


def rewrite(path, name, change, *, sums, packing=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    old, members[name] = members[name], change(members[name])
    if sums:
        digests = (hashlib.sha256(each).hexdigest().encode() for each in (old, members[name]))
        members["SHA256SUMS"] = members["SHA256SUMS"].replace(*digests)
    with zipfile.ZipFile(path, "w", packing) as archive:
        for each, content in members.items():
            archive.writestr(each, content)


def with_keys(**keys):
    return lambda manifest: json.dumps(json.loads(manifest) | keys).encode()


def refused(path, words):
    with pytest.raises(ModelError, match=words) as raised:
        load_model(path)
    return str(path) in str(raised.value)


def test_a_saved_model_opens_whole(path, side_model):
    loaded = load_model(path)
    assert (loaded.id, loaded.training) == (side_model.id, side_model.training)
    assert loaded.reference_evidence() == side_model.reference_evidence()


def test_a_missing_model(path):
    assert refused(path.with_name("other"), "No such file")
    assert refused(path.parent, "directory")


@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_cut_off_model(path, share):
    os.truncate(path, int(share * path.stat().st_size))
    assert refused(path, "cut off")


@pytest.mark.parametrize("share", [0.0005, 0.3, 0.9])
def test_a_flipped_bit(path, share):
    content = bytearray(path.read_bytes())
    content[int(share * len(content))] ^= 4
    path.write_bytes(content)
    assert refused(path, "refused")


@pytest.mark.parametrize("packing", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_model_that_was_packed_again_and_then_damaged(path, packing):
    rewrite(path, "manifest.json", bytes, sums=False, packing=packing)
    assert load_model(path).id
    content = bytearray(path.read_bytes())
    content[len(content) // 5] ^= 4
    path.write_bytes(content)
    assert refused(path, "corrupt")


def test_an_altered_model(path):
    rewrite(path, "manifest.json", with_keys(mean_weight=0), sums=False)
    assert refused(path, "altered")


def test_a_newer_model(path):
    rewrite(path, "manifest.json", with_keys(version=2), sums=True)
    assert refused(path, "newer.*Upgrade")


def test_a_model_that_scores_its_reference_differently(path):
    rewrite(path, "manifest.json", with_keys(contrast=2), sums=True)
    assert refused(path, "reference photo")


def test_an_oversized_model(path):
    rewrite(path, "encoder.onnx", lambda _: bytes(MOST_BYTES), sums=True)
    assert refused(path, "more than 64 MB")


def test_loading_runs_no_code(path, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    pickled = io.BytesIO()
    np.savez(pickled, outline=np.array([Trap()]))
    rewrite(path, "arrays.npz", lambda _: pickled.getvalue(), sums=True)
    assert refused(path, "cannot be used")
    assert not (tmp_path / "ran").exists()


def test_a_failed_write_keeps_the_old_model(path, side_model, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(CanvisionError, match="No space left"):
        save_model(side_model, path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_the_encoder_neither_spins_nor_starts_threads(side_model):
    options = side_model.encoder.session.get_session_options()
    assert options.get_session_config_entry("session.intra_op.allow_spinning") == "0"
    assert options.intra_op_num_threads == 1
