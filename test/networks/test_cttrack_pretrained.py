import pytest

from concattrk_ros.errors import InputError

torch = pytest.importorskip("torch")

from concattrk_ros.networks.concattrk import IMAGENET_MEAN, IMAGENET_STD
from concattrk_ros.networks.cttrack.positions import sine_positions
from concattrk_ros.networks.cttrack.pretrained import load_pretrained
from support.cttrack import random_crops, shaken

BLOCK_PARTS = {
    "norm1": ("norm1", "layernorm_before"),
    "self_attn.out_proj": ("attn.proj", "attention.output.dense"),
    "norm2": ("norm2", "layernorm_after"),
    "linear1": ("mlp.fc1", "intermediate.dense"),
    "linear2": ("mlp.fc2", "output.dense"),
}
"""torch's name for each, then timm's and transformers'."""


class PublishedViT(torch.nn.Module):
    """Built of torch's own transformer layer, and saved under either publisher's names."""

    def __init__(self):
        super().__init__()
        self.patches, self.norm = torch.nn.Conv2d(3, 32, 16, 16), torch.nn.LayerNorm(32, 1e-6)
        self.layer = torch.nn.TransformerEncoderLayer(32, 2, 128, 0, "gelu", 1e-6, batch_first=True, norm_first=True)
        for parameter in self.parameters():
            parameter.data += 0.05 * torch.randn_like(parameter)

    def forward(self, pixels):
        return self.norm(self.layer(self.patches(pixels).flatten(2).mT + sine_positions(4, 32)))

    def saved(self, library):
        column, state = ("timm", "transformers").index(library), {}
        block = ("blocks.0.", "vit.encoder.layer.0.")[column]
        parts = {block + names[column]: self.layer.get_submodule(part) for part, names in BLOCK_PARTS.items()}
        parts[("patch_embed.proj", "vit.embeddings.patch_embeddings.projection")[column]] = self.patches
        parts[("norm", "vit.layernorm")[column]] = self.norm
        projections = [["attn.qkv"], [f"attention.attention.{part}" for part in ("query", "key", "value")]][column]
        for field in ("weight", "bias"):
            state.update({f"{name}.{field}": getattr(part, field) for name, part in parts.items()})
            packed = getattr(self.layer.self_attn, f"in_proj_{field}").chunk(len(projections))
            state.update({f"{block}{name}.{field}": rows for name, rows in zip(projections, packed)})
        return state


@pytest.mark.parametrize(("library", "imagenet"), [("timm", False), ("transformers", True)])
def test_a_loaded_encoder_gives_the_published_vits_tokens(library, imagenet):
    encoder, published, crops = shaken(depth=1).encoder, PublishedViT(), random_crops(64)
    load_pretrained(encoder, published.saved(library), imagenet_pixels=imagenet)
    mean, std = (torch.tensor(values).view(3, 1, 1) for values in (IMAGENET_MEAN, IMAGENET_STD))
    expected = published((crops - mean) / std if imagenet else crops / 127.5 - 1)
    tokens = encoder.remember(encoder.embed_template(crops, torch.ones(2, 2)), finish=True)[1]
    torch.testing.assert_close(tokens, expected, atol=1e-4, rtol=1e-4)


def test_learned_positions_are_resampled_to_each_grid():
    encoder, state = shaken(depth=1, positions="learned").encoder, PublishedViT().saved("timm")
    state["pos_embed"] = torch.randn(1, 17, 32)
    load_pretrained(encoder, state, imagenet_pixels=False)
    torch.testing.assert_close(encoder.template_positions, state["pos_embed"][0, 1:])
    assert encoder.search_positions[0] @ state["pos_embed"][0, 1] > 20


def test_a_cttracks_own_encoder_goes_under_another_head():
    dense, corner = (shaken(head=head, positions="learned", mark_target=True) for head in ("dense", "corner"))
    load_pretrained(corner.encoder, dense.state_dict(), imagenet_pixels=True)
    crops, size = random_crops(64), torch.full((2, 2), 30.0)
    assert torch.equal(corner.encode(crops, size), dense.encode(crops, size))


@pytest.mark.parametrize("change", [{"width": 64}, {"depth": 2}, {"depth": 4}, {"search_size": 128}], ids=str)
def test_weights_of_another_size_are_refused_and_change_nothing(change):
    encoder = shaken(positions="learned").encoder
    before = encoder.patches.weight.clone()
    with pytest.raises(InputError, match="pretrained"):
        load_pretrained(encoder, shaken(positions="learned", **change).state_dict(), imagenet_pixels=False)
    assert torch.equal(encoder.patches.weight, before)
