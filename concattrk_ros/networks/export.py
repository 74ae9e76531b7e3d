"""Making a model bundle from a checkpoint."""

from __future__ import annotations

import io
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
import torch

from concattrk_ros.files import replacing
from concattrk_ros.networks.checkpoint import load_checkpoint, save_checkpoint
from concattrk_ros.networks.graphs import Graph, deployed_graphs
from concattrk_ros.runtime import bundle as layout
from concattrk_ros.runtime.loader import load_backend
from concattrk_ros.runtime.reference import exercise
from concattrk_ros.runtime.torch_graphs import TorchBackend

OPSET = 16
"""The newest that keeps LayerNormalization, which TensorRT 8.5 lacks, out of the graphs."""


def export_bundle(checkpoint: Path, folder: Path, settings: Mapping[str, Any]) -> None:
    """Write a new bundle at `folder`, once its graphs have reproduced torch's outputs on the CPU back end."""
    network, provenance = load_checkpoint(checkpoint)
    with replacing(folder) as draft:
        draft.mkdir()
        save_checkpoint(network, draft / layout.CHECKPOINT, provenance)
        for name, graph in deployed_graphs(network, torch.float16).items():
            (draft / f"{name}.onnx").write_bytes(_to_onnx(graph).SerializeToString())
        inputs = _reference_inputs(network.geometry)
        outputs = exercise(TorchBackend(network, device="cpu", threads=torch.get_num_threads()), inputs)
        np.savez_compressed(draft / layout.REFERENCE, **inputs, **outputs)  # type: ignore[arg-type]
        checksums = {file: layout.checksum(draft / file) for file in layout.FILES}
        bundle = layout.Bundle(draft, draft.name, network.geometry, dict(settings), provenance, checksums)
        (draft / layout.MANIFEST).write_text(bundle.manifest_text())
        load_backend(layout.Bundle.open(draft), "cpu", threads=1)


def _to_onnx(graph: Graph) -> onnx.ModelProto:
    """Each graph holds its own weights: OpenVINO 2024.4, the last for Python 3.8, cannot read external FP16 ones."""
    buffer: Any = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tracing exporter is deprecated, but the other cannot write opset 16.
        torch.onnx.export(
            graph,
            tuple(graph.example_inputs.values()),
            buffer,
            input_names=list(graph.example_inputs),
            output_names=list(graph.output_names),
            opset_version=OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    _restore_unused_inputs(model, graph)
    typed = onnx.shape_inference.infer_shapes(model).graph
    types = {value.name: value.type.tensor_type.elem_type for value in (*typed.value_info, *typed.output)}
    for node in model.graph.node:
        if types.get(node.output[0]) == onnx.TensorProto.FLOAT:
            node.name = layout.FP32_PREFIX + node.name.lstrip("/")
    return model


def _restore_unused_inputs(model: onnx.ModelProto, graph: Graph) -> None:
    """The exporter drops an input that a network ignores, such as the target's size, but back ends set them all."""
    kept = {value.name for value in model.graph.input}
    for name, example in graph.example_inputs.items():
        if name not in kept:
            kind = onnx.helper.np_dtype_to_tensor_dtype(example.numpy().dtype)
            model.graph.input.append(onnx.helper.make_tensor_value_info(name, kind, example.shape))


def _reference_inputs(geometry: layout.Geometry) -> dict[str, np.ndarray]:
    """A patterned target on a mottled ground: something that a trained network answers with one clear peak."""
    random = np.random.RandomState(0)
    width, height = geometry.template_size * 9 // 16, geometry.template_size * 7 // 16
    target = cv2.resize(random.randint(0, 256, (4, 5, 3), np.uint8), (width, height), interpolation=cv2.INTER_NEAREST)

    def picture(side: int, shift: int, gain: float) -> np.ndarray:
        canvas = cv2.resize(random.randint(90, 150, (12, 12, 3), np.uint8), (side, side))
        left, top = (side - width) // 2 + shift, (side - height) // 2 - shift // 2
        canvas[top : top + height, left : left + width] = target * gain
        return canvas

    return {
        "size": np.array([width, height], np.float32),
        "first_crop": picture(geometry.template_size, 0, 1.0),
        "fresh_crop": picture(geometry.template_size, 2, 0.7),
        "search_crop": picture(geometry.search_size, geometry.search_size // 10, 0.85),
    }
