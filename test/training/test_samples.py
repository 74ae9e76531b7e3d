import dataclasses

import pytest

torch = pytest.importorskip("torch")

from concattrk_ros.runtime.bundle import Geometry
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.training import imaging, losses
from concattrk_ros.training.pool import Pool, Pools
from concattrk_ros.training.recipe import Recipe, Samples
from concattrk_ros.training.samples import Sampler
from support.labelled import block, flight, write_boxes, write_images

CPU = torch.device("cpu")
GEOMETRY = Geometry(63, 127, 7, window=True)
PLAIN = Samples(warp=0.0, light=0.0, backdrop=0.0, occlusion=0.0, blur=0.0, absent=0.0, decoys=0.0, shift=0.2)
COLOURS = [(250, 0, 0), (250, 0, 30), (0, 250, 0), (0, 0, 250)]


@pytest.fixture(scope="module")
def blocks(tmp_path_factory):
    """One short video for each colour."""
    root, boxes = tmp_path_factory.mktemp("blocks"), [(40 + 3 * index, 40, 36, 20) for index in range(6)]
    for number, colour in enumerate(COLOURS):
        write_images(root / str(number), [block(colour, box) for box in boxes], "{}.png")
        write_boxes(root / f"{number}.txt", boxes)
    return root


def pools(root, geometry=GEOMETRY, changes=()):
    return Pools(Recipe.load("finetune", ["run.pool_gb=0.1", *changes], [str(root)]), geometry, CPU)


def draw(root, count=64, geometry=GEOMETRY, **changes):
    torch.manual_seed(0)
    return Sampler(PLAIN.changed(changes), geometry, count, CPU)(pools(root, geometry).at(0))


def seen_boxes(crops):
    """Around the strongly coloured pixels, from the crop's centre."""
    coloured, side = crops.amax(1) - crops.amin(1) > 125, crops.shape[-1]
    spans = torch.stack([coloured.any(1), coloured.any(2)], 1)
    start = spans.int().argmax(2)
    return torch.cat([start + spans.sum(2) / 2 - side / 2, spans.sum(2)], 1)


def target_colours(batch):
    """In the first template and in the search crop."""
    x, y = (batch.box[:, :2] + GEOMETRY.search_size / 2).long().T
    return batch.templates[: len(x), :, 31, 31], batch.search[torch.arange(len(x)), :, y, x]


def test_a_training_crop_is_the_trackers_crop():
    rgb = flight(0, 1)[0][0]
    rgba = torch.cat([torch.from_numpy(rgb), torch.zeros(480, 640, 1, dtype=torch.uint8)], 2)
    place, origin = torch.tensor([[0, 640, 480, 1]]), torch.tensor([[150.3, 260.8]])
    ours = imaging.fetch(
        rgba.view(torch.int32).flatten(), place, torch.eye(2)[None] / 1.3, origin, torch.zeros(1, 2, 2, 2), 127
    )
    difference = ours[0, :3].permute(1, 2, 0) - torch.from_numpy(Frame(rgb).crop((150.3, 260.8), 1.3, 127))
    assert difference.abs().mean() < 0.4
    assert difference.abs().max() < 5


@pytest.mark.parametrize("geometry", [GEOMETRY, Geometry(64, 160, 1, window=False, context="area")])
def test_labels_frame_the_target_at_the_geometrys_zoom(blocks, geometry):
    batch = draw(blocks, geometry=geometry)
    assert batch.present.all()
    torch.testing.assert_close(seen_boxes(batch.search), batch.box, atol=1.1, rtol=0)
    torch.testing.assert_close(geometry.context_side(*batch.sizes.T), torch.full((128,), 1.0 * geometry.template_size))
    first = seen_boxes(batch.templates[:64])
    assert first[:, :2].abs().max() < 3.1
    torch.testing.assert_close(first[:, 2:], batch.sizes[:64], atol=1, rtol=0.2)


def test_labels_follow_rotation_stretch_and_blur(blocks):
    batch = draw(blocks, warp=2.0, blur=14.0)
    seen = seen_boxes(batch.search)
    assert (seen[:, :2] - batch.box[:, :2]).abs().mean() < 1.2
    assert losses.overlaps(seen, batch.box)[0].mean() > 0.8


def test_a_target_is_absent_exactly_when_the_templates_show_another(blocks):
    batch = draw(blocks, absent=0.6)
    wanted, shown = target_colours(batch)
    assert 10 < batch.present.sum() < 54
    assert torch.equal((wanted - shown).abs().amax(1) < 10, batch.present)


def test_hard_negatives_are_the_most_similar_objects(blocks):
    wanted, shown = target_colours(draw(blocks, absent=1.0, absent_kin=1.0, kin_candidates=64))
    red = shown[:, 0] > 200
    assert red.any()
    assert (wanted[red, 0] > 200).all()
    assert ((wanted - shown)[red, 2].abs() > 20).all()


def test_a_hidden_target_is_absent_and_gone(blocks):
    batch = draw(blocks, hidden=1.0)
    wanted, shown = target_colours(batch)
    assert not batch.present.any()
    assert ((wanted - shown).abs().amax(1) > 10).all()


def test_a_turned_template_has_its_size_turned_too(blocks):
    batch = draw(blocks, turned=0.5)
    assert 10 < (batch.sizes[:64, 1] > batch.sizes[:64, 0]).sum() < 54
    torch.testing.assert_close(seen_boxes(batch.templates[:64])[:, 2:], batch.sizes[:64], atol=1, rtol=0.2)


def test_a_distant_target_loses_detail_in_one_view_or_both_and_stays_in_place(blocks):
    near, far = draw(blocks), draw(blocks, distant=1.0)
    edges = [batch.templates.diff().abs().amax((1, 2, 3)) for batch in (near, far)]
    first, recent = (edges[1] < 0.8 * edges[0]).chunk(2)
    assert min((first & ~recent).sum(), (recent & ~first).sum(), (first & recent).sum()) > 5
    assert (first | recent).float().mean() > 0.9
    assert (seen_boxes(far.search)[:, :2] - far.box[:, :2]).abs().mean() < 1.2


def test_sampling_never_reads_a_value_back_or_mixes_devices(blocks):
    meta = torch.device("meta")
    pool = Pool(*(column.to(meta) for column in pools(blocks).at(0)))
    batch = Sampler(dataclasses.replace(Samples(), hidden=0.1, dark=0.1, turned=0.1), GEOMETRY, 4, meta)(pool)
    assert {tensor.device for tensor in batch} == {meta}


def test_data_larger_than_the_pool_streams_through_it_repeatably(tmp_path):
    for number in range(12):
        write_images(tmp_path / str(number), [block((20 * number, 9, 9), (150, 150, 60, 60), (360, 360))], "{}.png")
        write_boxes(tmp_path / f"{number}.txt", [(150, 150, 60, 60)])
    small = ["run.pool_gb=0.002", "run.pool_steps=2"]
    streaming, resumed = pools(tmp_path, changes=small), pools(tmp_path, changes=small)
    reds = [frozenset(streaming.at(step).looks[:, 0].tolist()) for step in range(16)]
    assert not streaming.resident
    assert streaming.at(15).pixels.nbytes == 2_000_000
    assert reds[0] == reds[1] != reds[2]
    assert len(reds[0]) < len(frozenset().union(*reds)) == 12
    assert frozenset(resumed.at(7).looks[:, 0].tolist()) == reds[7]
    streaming.close()
    resumed.close()
