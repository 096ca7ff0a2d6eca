"""VGG-16's layout, and that fine-tuning learns."""

import numpy as np
import torch

from canvision_edge.study.splits import Examples, ranking
from canvision_edge.study.vgg import fit_vgg, load_vgg


def test_fine_tuning_changes_the_fifth_block_alone_and_learns(narrow_vgg):
    network = load_vgg(str(narrow_vgg))
    before = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    defective = np.arange(400) % 4 == 0
    rows = np.random.default_rng(0).normal(size=(400, 3 * 32 * 32)).astype(np.float32)
    rows[defective, :1024] += 3
    score = fit_vgg(network, Examples(rows, defective, np.arange(400))[:300], 0, lambda: None)
    after = network.state_dict()
    changed = {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])}
    assert changed == {"24", "26", "28"}
    assert ranking(score(rows[300:]), defective[300:]) > 0.9
