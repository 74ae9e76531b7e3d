"""Convert the design experiment's weights into a checkpoint for `concattrk export`.

python tools/convert_starting_weights.py WEIGHTS.safetensors CHECKPOINT.safetensors
"""

from __future__ import annotations

import sys
from pathlib import Path

from safetensors.torch import load_file

from concattrk_ros.networks.base import TrackerNetwork
from concattrk_ros.networks.checkpoint import save_checkpoint
from concattrk_ros.networks.concattrk import ConcatTrk, ConcatTrkConfig
from concattrk_ros.networks.cttrack.config import CTTrackConfig
from concattrk_ros.networks.cttrack.network import CTTrack
from concattrk_ros.networks.cttrack.pretrained import with_our_names

CONFIGS = {
    "concattrk": ConcatTrkConfig(),
    "concattrk-lite": ConcatTrkConfig(taps=(3, 4, 5), stride=16, width=128),
}
VIT_TINY = CTTrackConfig(
    width=192, heads=3, search_size=256, context="perimeter", positions="learned", mark_target=True, head="dense"
)
TRIPLETS_SEEN = {"concattrk": "0.9 million", "concattrk-lite": "1.6 million", "vit-tiny": "2.3 million"}
PARTS = {
    "backbone.stem.": "backbone.stem.",
    "backbone.stages.": "backbone.stages.",
    "adjust.": "fusion.adjust.",
    "reduce.": "fusion.reduce.",
    "embed.": "embedding.blocks.",
    "constraint.": "constraint.blend.",
    "respond.": "matching.respond.",
    "attention.qkv.": "matching.attend.0.project.",
    "attention.out.": "matching.attend.0.restore.",
    "attention.se.": "matching.attend.1.gate.",
    "head.cls.": "head.classify.",
    "head.reg.": "head.regress.",
}
"""The experiment's name for each part, and ours. Within a part, it numbers its layers in the order ours are made."""


def convert(weights: Path) -> TrackerNetwork:
    source = load_file(weights)
    network: TrackerNetwork
    if weights.stem == "vit-tiny":
        network = CTTrack(VIT_TINY)
        backbone = [name for name in source if name.startswith("backbone.")]
        encoder = with_our_names({name.partition(".")[2]: source.pop(name) for name in backbone})
        encoder["template_positions"], encoder["search_positions"] = (
            source.pop("template_pos")[0],
            source.pop("search_pos")[0],
        )
        encoder["target_mark"] = source.pop("inside")
        state = {f"encoder.{name}": tensor for name, tensor in encoder.items()}
    else:
        network, state = ConcatTrk(CONFIGS[weights.stem]), {}
    for theirs, ours in PARTS.items():
        their_layers = sorted(
            {name.rpartition(".")[0] for name in source if name.startswith(theirs)},
            key=lambda layer: [int(step) for step in layer.split(".") if step.isdigit()],
        )
        our_layers = dict.fromkeys(name.rpartition(".")[0] for name in network.state_dict() if name.startswith(ours))
        for their_layer, our_layer in zip(their_layers, our_layers):
            for field in network.get_submodule(our_layer).state_dict():
                state[f"{our_layer}.{field}"] = source.pop(f"{their_layer}.{field}")
    if source:
        raise ValueError(f"no place for {sorted(source)}")
    network.load_state_dict(state)
    return network.eval()


if __name__ == "__main__":
    weights_path, checkpoint_path = map(Path, sys.argv[1:])
    provenance = {
        "training": f"{TRIPLETS_SEEN[weights_path.stem]} triplets from public stills and clips; see the model card",
        "terms": "research only, like the training data",
    }
    save_checkpoint(convert(weights_path), checkpoint_path, provenance)
