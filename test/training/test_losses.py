import math

import pytest

torch = pytest.importorskip("torch")

from concattrk_ros import Box
from concattrk_ros.networks.base import cell_grid
from concattrk_ros.training import losses

CELLS = cell_grid(31, 8)


def test_overlaps_are_those_of_the_box_type():
    one, two = 1 + 40 * torch.rand(2, 100, 4, generator=torch.Generator().manual_seed(0))
    iou, generalised = losses.overlaps(one, two)
    assert iou.tolist() == pytest.approx(
        [Box.around(*a).iou(Box.around(*b)) for a, b in zip(one.tolist(), two.tolist())], abs=1e-5
    )
    assert ((generalised <= iou + 1e-5) & (generalised > -1)).all()


def test_labels_are_siambans_two_ellipses():
    boxes = torch.tensor([[0, 0, 130, 66.0], [3, 3, 4, 4], [0, 0, 64, 64]])
    positive, negative, _ = losses.label_cells(CELLS, boxes, torch.tensor([True, True, False]))
    assert CELLS[:, positive[0]].abs().amax(1).tolist() == [32, 16]
    assert CELLS[:, ~negative[0]].abs().amax(1).tolist() == [64, 32]
    assert CELLS[:, positive[1]].tolist() == [[0], [0]]
    assert negative[2].all()


def test_the_papers_loss_samples_16_and_48_cells():
    truth, logits = torch.tensor([[0, 0, 130, 66.0]]), torch.zeros(1, 961, requires_grad=True)
    boxes = torch.tensor([0, 0, 65, 66.0])[None, :, None].expand(1, 4, 961)
    entropy, box_loss = losses.siamban_losses(
        logits, boxes, truth, losses.label_cells(CELLS, truth, torch.tensor([True]))
    )
    entropy.backward()
    assert ((logits.grad < 0).sum(), (logits.grad > 0).sum()) == (16, 48)
    assert (entropy.item(), box_loss.item()) == pytest.approx((math.log(2), math.log(2)), abs=0.003)


def test_a_batch_with_no_target_has_a_finite_loss_that_lowers_every_score():
    truth, logits = torch.tensor([[0, 0, 60, 60.0]]), torch.zeros(1, 961, requires_grad=True)
    labels = losses.label_cells(CELLS, truth, torch.tensor([False]))
    score_loss, box_loss = losses.quality_losses(logits, torch.ones(1, 4, 961), truth, labels, 255)
    score_loss.backward()
    assert box_loss == 0
    assert (logits.grad > 0).all()
