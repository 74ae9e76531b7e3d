import pytest

torch = pytest.importorskip("torch")

from concattrk_ros.training.cttrack_pooling import precise_roi_pool


def sampled_densely(maps, regions, bins, samples=100):
    """The mean of many bilinear samples in each bin."""
    steps = (torch.arange(bins * samples) + 0.5) / (bins * samples)
    extent = torch.tensor(maps.shape[:1:-1])
    start, end = (2 * corner[:, None, None] / extent - 1 for corner in regions.split(2, 1))
    grid = start + (end - start) * torch.stack(torch.meshgrid(steps, steps, indexing="xy"), 2)
    return torch.nn.functional.avg_pool2d(torch.nn.functional.grid_sample(maps, grid, align_corners=False), samples)


def test_any_region_gives_the_integral_of_the_interpolated_map():
    torch.manual_seed(0)
    maps, start = torch.randn(20, 2, 5, 7), 8 * torch.rand(20, 2) - 2
    regions = torch.cat([start, start + 0.1 + 7 * torch.rand(20, 2)], 1)
    torch.testing.assert_close(precise_roi_pool(maps, regions, 3), sampled_densely(maps, regions, 3), atol=1e-3, rtol=0)


def test_gradients_reach_the_map_and_the_region():
    torch.manual_seed(0)
    maps = torch.randn(1, 1, 4, 4, dtype=torch.float64, requires_grad=True)
    region = torch.tensor([[0.3, 0.9, 3.2, 2.7]], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda *inputs: precise_roi_pool(*inputs, 2), (maps, region))


def test_an_empty_region_gives_the_value_at_its_point():
    pooled = precise_roi_pool(torch.arange(16.0).view(1, 1, 4, 4), torch.tensor([[2.0, 1.5, 2.0, 1.5]]), 2)
    assert pooled.flatten().tolist() == pytest.approx([5.5] * 4, abs=0.02)
