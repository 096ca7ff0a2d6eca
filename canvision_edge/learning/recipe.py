"""The settings of training. They depend on what the photos offer, never on whose they are."""

from dataclasses import dataclass, replace

_PARTS_TO_TUNE = 30
_FIRST_BLOCKS = 3
_ALL_BLOCKS = 99


@dataclass(frozen=True)
class Recipe:
    """How the autoencoder and the GP are fitted.

    Attributes:
        steps: Of gradient descent.
        batch: Crops in a step.
        crop_px: A crop's side.
        learning_rate: At its highest.
        stem_rate: The stem's share of that.
        frozen_blocks: How many of the stem's first blocks keep their weights.
        synthetic_share: Of the defective crops, when there are real defects too.
        hard_share: Of the good crops, taken where the network is most wrong.
        reconstruction: The weight of the decoder's error in the loss.
        sparsity: The weight of the sparse units' mean in the loss.
        head_views: About how many good views, and as many defective, the GP is fitted to.
        mean_weight: How much the GP's mean counts beside its variance.
        folds: Twins of the model that are trained to set its limit. With none, the limit comes
            from photos that the fit saw and is far too low: only for comparing rankings.
    """

    steps: int = 160
    batch: int = 32
    crop_px: int = 96
    learning_rate: float = 4e-3
    stem_rate: float = 0.15
    frozen_blocks: int = _ALL_BLOCKS
    synthetic_share: float = 0.15
    hard_share: float = 0.4
    reconstruction: float = 0.3
    sparsity: float = 0.02
    head_views: int = 120
    mean_weight: float = 2.0
    folds: int = 3


def choose_recipe(defective_photos: int, *, pretrained: bool, located_parts: int) -> Recipe:
    """Real defects earn a longer fit that reaches into the stem, and more trust in the mean.

    With none, the stem still trains on located cans, whose print, ribs and highlights it must
    learn to pass over. On a surface that fills the frame, that would blind it to faint flaws.
    On few parts it would learn those alone, and unseen good ones would raise the limit too far.
    """
    recipe = Recipe()
    if defective_photos:
        steps = min(250 + defective_photos, 400)
        recipe = replace(recipe, steps=steps, frozen_blocks=_FIRST_BLOCKS, mean_weight=4.0)
    elif located_parts >= _PARTS_TO_TUNE:
        recipe = replace(recipe, frozen_blocks=_FIRST_BLOCKS)
    if not pretrained:
        recipe = replace(recipe, steps=2 * recipe.steps + 200, frozen_blocks=0, stem_rate=0.5)
    return recipe
