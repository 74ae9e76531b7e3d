"""A bundle's graph with FP32 in place of FP16. TensorRT takes precision from the file, so no flag can ask for this."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from concattrk_ros.errors import needs

with needs("onnx, which an FP32 engine needs,", "pip install onnx"):
    import onnx
    from onnx import TensorProto, numpy_helper


def write_fp32_graph(source: Path, target: Path) -> Path:
    model = onnx.load(str(source))
    graph = model.graph
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    for tensor in (*graph.initializer, *(attribute.t for attribute in attributes)):
        if tensor.data_type == TensorProto.FLOAT16:
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float32), tensor.name))
    for attribute in attributes:
        if attribute.name == "to" and attribute.i == TensorProto.FLOAT16:
            attribute.i = TensorProto.FLOAT
    for value in (*graph.input, *graph.output, *graph.value_info):
        if value.type.tensor_type.elem_type == TensorProto.FLOAT16:
            value.type.tensor_type.elem_type = TensorProto.FLOAT
    onnx.save(model, str(target))
    return target
