"""How tokens learn where they are: absolute codes, and biases by relative position."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from concattrk_ros.networks.base import cell_centres

LONGEST_WAVE = 10000.0


def sine_positions(cells: int, width: int) -> Tensor:
    """MAE's fixed codes for a square grid, (cells², width): the column's sines and cosines, then the row's."""
    frequencies = LONGEST_WAVE ** -(torch.arange(width // 4) / (width // 4))
    angles = torch.arange(cells)[:, None] * frequencies
    codes = torch.cat([angles.sin(), angles.cos()], 1)
    return torch.cat([codes.repeat(cells, 1), codes.repeat_interleave(cells, 0)], 1)


class RelativeBias(nn.Module):
    """A learned attention logit for each layer, head, stream and offset. It starts at zero, so it suits any weights.

    Tokens are numbered as the encoder joins them: two templates, the search region, then any class token.
    """

    index: Tensor

    def __init__(self, depth: int, heads: int, template_cells: int, search_cells: int, class_tokens: int) -> None:
        super().__init__()
        axes = [cell_centres(cells, 1) for cells in (template_cells, template_cells, search_cells)]
        places = torch.cat([torch.cartesian_prod(axis, axis) for axis in axes])
        span = 2 * search_cells - 1
        rows, columns = ((places[:, None] - places).round().long() + search_cells - 1).unbind(2)
        in_search = (torch.arange(len(places)) >= 2 * template_cells**2).long()
        index = ((2 * in_search[:, None] + in_search) * span + rows) * span + columns
        placeless = 4 * span**2
        index = nn.functional.pad(index, (0, class_tokens, 0, class_tokens), value=placeless)
        self.register_buffer("index", index, persistent=False)
        self.tables = nn.ParameterList(torch.zeros(heads, placeless + 1) for _ in range(depth))

    def forward(self, layer: int, readers: slice, read: slice) -> Tensor:
        """(heads, readers, read)."""
        return self.tables[layer][:, self.index[readers, read]]
