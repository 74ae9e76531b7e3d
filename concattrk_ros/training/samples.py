"""Drawing a batch from a pool: which objects, how each is posed, and what is put around it.

Nothing here waits for the device: every choice is a tensor of one value per sample.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from concattrk_ros.runtime.bundle import Geometry
from concattrk_ros.tracking.frame import PAD_RGB
from concattrk_ros.training import imaging
from concattrk_ros.training.objective import Batch
from concattrk_ros.training.pool import Pool
from concattrk_ros.training.recipe import Samples

MIN_VISIBLE = 0.2
"""A target with less of itself in view counts as absent."""
PAD_SHARE = 0.4
"""How often what lies outside the picture is the tracker's padding, and not scenery."""
BEND_CELL_PX = 28
TEMPLATE_BLUR_PX = 14.0
"""More would leave nothing to recognise the target by."""
UNOUTLINED_DECOYS = 0.22
"""A look-alike with no outline brings some background along, which gives it away, so it is used this much as often."""


class Cutout(NamedTuple):
    rgb: Tensor
    inside: Tensor
    alpha: Tensor
    box: Tensor
    outlined: Tensor


class Look(NamedTuple):
    """What the three crops of a sample have in common, as if from one camera."""

    swap: Tensor
    saturation: Tensor
    contrast: Tensor
    coarseness: Tensor


class Sampler:
    def __init__(
        self, options: Samples, geometry: Geometry, count: int, device: torch.device, *, compiled: bool = False
    ) -> None:
        self._options, self._geometry, self._count, self._device = options, geometry, count, device
        self._pad = torch.tensor(PAD_RGB, dtype=torch.float32, device=device).view(1, 3, 1, 1)
        # Three small graphs, each used many times, compile far sooner than one that holds every use.
        wrap = (lambda function: torch.compile(function, dynamic=False)) if compiled else (lambda function: function)
        self._fetch, self._rounded_box = wrap(imaging.fetch), wrap(imaging.rounded_box)
        self._relight = imaging.relight if device.type == "cpu" else wrap(imaging.relight)  # A CPU's own are faster.

    @torch.no_grad()
    def __call__(self, pool: Pool) -> Batch:
        options, target = self._options, self._draw(pool)
        stranger = torch.where(self._chance(options.absent_kin), self._kin(pool, target), self._draw(pool))
        # An object of the same scene may well be in view, and could not be called absent.
        absent = self._chance(options.absent) & (pool.scene[stranger] != pool.scene[target])
        wanted = torch.where(absent, stranger, target)
        still = pool.far[target].diff()[:, 0] == 1
        warp = options.warp * torch.where(still, 1.0, 0.5) * torch.where(pool.place[target, 3] > 0, 1.4, 1.0)
        mirror, backdrop, (first_look, look) = self._sign(0.5), self._backdrop(pool), self._looks()
        first = self._template(pool, self._among(pool.far[wanted]), mirror, warp, backdrop, first_look, recent=False)
        recent = self._template(pool, self._among(pool.near[wanted]), mirror, warp, backdrop, look, recent=True)

        side = self._geometry.search_size
        offset = self._uniform(-1, 1, 2) * torch.where(self._chance(0.5, 1), 1.0, 0.6) * options.shift * side
        cutout = self._cut(pool, target, side, offset, options.scale, mirror, warp)
        scenery = self._scenery(pool, backdrop, side, (target, wanted))
        rgb = self._staged(cutout, scenery, 0.1)
        hidden = self._chance(options.hidden)
        if options.hidden:
            cover = torch.cat([cutout.box[:, :2], cutout.box[:, 2:] * self._uniform(1.4, 2.2, 2)], 1)
            rgb = rgb.lerp(scenery.flip(2), self._rounded_box(cover, side, 6.0) * _each(hidden))
        visible = cutout.alpha * _each(~hidden)
        if options.decoys:
            twin = self._chance(0.3) & (look.saturation > 0) & ~absent
            for rows, recoloured in (
                (self._kin(pool, wanted), torch.zeros_like(twin)),
                (torch.where(twin, target, self._draw(pool)), twin),
            ):
                decoy = self._decoy(pool, rows, cutout.box, -mirror, warp, recoloured)
                allowed = recoloured | (pool.scene[rows] != pool.scene[wanted])
                in_front = decoy.outlined & self._chance(0.4)
                cover = decoy.alpha * _each(allowed) * torch.where(_each(in_front), 1, 1 - visible)
                rgb, visible = rgb.lerp(decoy.rgb, cover), visible * (1 - cover)
        cover = self._occluder(cutout.box, side, options.occlusion, 1.3)
        in_view = (visible * (1 - cover)).sum((1, 2, 3)) / cutout.alpha.sum((1, 2, 3)).clamp(min=1)
        search = self._lit(rgb.lerp(scenery.flip(2, 3), cover), look, 1.0, options.dark, options.blur)
        templates, sizes = (torch.cat(pair) for pair in zip(first, recent))
        return Batch(templates, sizes, search, cutout.box, ~absent & (in_view > MIN_VISIBLE))

    def _template(
        self, pool: Pool, rows: Tensor, mirror: Tensor, warp: Tensor, backdrop: Tensor, look: Look, *, recent: bool
    ) -> tuple[Tensor, Tensor]:
        """The first template is a person's selection. The recent one is the tracker's own box, so it is less exact."""
        options, side = self._options, self._geometry.template_size
        error_px, size_error, mirrored, same_place = (3.0, 0.08, 0.4, 0.5) if recent else (1.0, 0.03, 1.0, 0.2)
        mirror = mirror * self._sign(options.mirror * mirrored)
        cutout = self._cut(pool, rows, side, self._normal(error_px, 2), size_error, mirror, warp)
        backdrop = torch.where(self._chance(same_place), backdrop, self._backdrop(pool))
        scenery = self._scenery(pool, backdrop, side, (rows,))
        rgb = self._staged(cutout, scenery, 0.45 * warp)
        rgb = rgb.lerp(scenery.flip(2, 3), self._occluder(cutout.box, side, options.occlusion / 3, 0.8))
        size = cutout.box[:, 2:] * self._normal(size_error, 2).exp()
        if options.turned and not recent:
            turned = self._chance(options.turned, 1)
            rgb, size = torch.where(_each(turned), rgb.transpose(2, 3), rgb), torch.where(turned, size.flip(1), size)
        return self._lit(rgb, look, 0.7, 0.0, min(options.blur, TEMPLATE_BLUR_PX)), size * self._zoom(size)

    def _cut(
        self, pool: Pool, rows: Tensor, side: int, offset: Tensor, scale: float, mirror: Tensor, warp: Tensor
    ) -> Cutout:
        """Each object, stretched, turned and bent, at `offset` from the centre of a crop."""
        centre, size = pool.box[rows].split(2, 1)
        stretch = (self._normal(0.13) * warp).exp()
        stretch = torch.stack([stretch, 1 / stretch], 1)
        angle = self._normal(0.16) * warp * self._chance(0.6)
        turn = torch.stack([angle.cos(), angle.sin(), -angle.sin(), angle.cos()], 1).view(-1, 2, 2)
        # A real object's turned box lies between that of a rectangle and that of an ellipse.
        extents = turn.abs() * (size * stretch)[:, None]
        size = extents.norm(dim=2).lerp(extents.sum(2), 0.25)
        zoom = self._zoom(size) * self._normal(scale, 1).exp()
        matrix = turn * (torch.stack([mirror, torch.ones_like(mirror)], 1) / zoom)[:, None] / stretch[:, :, None]
        cells = max(2, side // BEND_CELL_PX)
        bend = self._normal(1.6, 2, cells, cells) * _each(warp)
        place = pool.place[rows]
        planes = self._fetch(pool.pixels, place, matrix, centre - (matrix * offset[:, None]).sum(2), bend, side)
        rgb, alpha, inside = planes.split([3, 1, 1], 1)
        box, outlined = _outlined_box(alpha, torch.cat([offset, size * zoom], 1), place[:, 3] > 0)
        loose = torch.cat([box[:, :2], box[:, 2:] * self._uniform(1.1, 1.6, 1)], 1)
        soft = functional.avg_pool2d(alpha, 3, 1, 1)
        alpha = torch.where(_each(outlined), soft, self._rounded_box(loose, side, 6.0) * inside)
        return Cutout(rgb, inside, alpha, box, outlined)

    def _scenery(self, pool: Pool, rows: Tensor, side: int, avoided: tuple[Tensor, ...]) -> Tensor:
        """A square of each row's picture; plain padding where that could show an `avoided` object unlabelled."""
        place = pool.place[rows]
        extent = place[:, 1:3].float()
        window = torch.minimum(side * self._uniform(0.5, 1.3, 1), extent.amin(1, keepdim=True))
        origin = window / 2 + (extent - window) * self._uniform(0, 1, 2)
        matrix = torch.eye(2, device=self._device) * (window / side)[:, :, None]
        cells = max(2, side // BEND_CELL_PX)
        rgb = self._fetch(pool.pixels, place, matrix, origin, origin.new_zeros(len(rows), 2, cells, cells), side)[:, :3]
        clash = torch.stack([pool.scene[rows] == pool.scene[others] for others in avoided]).any(0)
        return torch.where(_each(clash), self._pad, rgb)

    def _staged(self, cutout: Cutout, scenery: Tensor, unoutlined: float | Tensor) -> Tensor:
        """Fills what lies outside the picture, and perhaps all that is not the object."""
        padded = self._chance(PAD_SHARE) | (self._options.backdrop == 0)
        rgb = torch.where(cutout.inside > 0, cutout.rgb, torch.where(_each(padded), self._pad, scenery))
        moved = self._chance(self._options.backdrop * torch.where(cutout.outlined, 1.0, unoutlined))
        return scenery.lerp(rgb, torch.where(_each(moved), cutout.alpha, 1))

    def _decoy(self, pool: Pool, rows: Tensor, box: Tensor, mirror: Tensor, warp: Tensor, recoloured: Tensor) -> Cutout:
        offset = box[:, :2] + self._direction() * box[:, 2:] * self._uniform(0.6, 2.0, 1)
        decoy = self._cut(pool, rows, self._geometry.search_size, offset, 0.25, mirror, warp)
        tinted = decoy.rgb.roll(1, 1).lerp(255 - decoy.rgb, self._uniform(0, 1, 1, 1, 1) ** 3)
        tinted = (tinted * self._normal(0.3, 3, 1, 1).exp()).clamp(max=255)
        used = self._chance(self._options.decoys * torch.where(decoy.outlined, 1.0, UNOUTLINED_DECOYS))
        return decoy._replace(rgb=torch.where(_each(recoloured), tinted, decoy.rgb), alpha=decoy.alpha * _each(used))

    def _occluder(self, box: Tensor, side: int, share: float, largest: float) -> Tensor:
        centre, size = box.split(2, 1)
        patch = torch.cat([centre + size * self._uniform(-0.7, 0.7, 2), size * self._uniform(0.2, largest, 2)], 1)
        return self._rounded_box(patch, side, 12.0) * _each(self._chance(share))

    def _looks(self) -> tuple[Look, Look]:
        """The first template's, and the later crops'. A distant target has receded, come closer, or stayed far."""
        light = self._options.light
        look = Look(
            self._chance(0.25 * light),
            self._normal(0.25 * light).exp() * ~self._chance(0.12 * light),
            1 + light * self._uniform(-0.4, 0.1),
            (1 * self._chance(0.28 * light) + 0.5) + 1 * self._chance(0.1 * light),
        )
        far, lot = self._uniform(1.2, 3.5) * self._chance(self._options.distant), self._uniform(0, 1)
        first, later = (torch.maximum(look.coarseness, far * chosen) for chosen in (lot > 0.55, lot < 0.8))
        return look._replace(coarseness=first), look._replace(coarseness=later)

    def _lit(self, rgb: Tensor, look: Look, strength: float, dark: float, blur: float) -> Tensor:
        """The sample's look, and on top of it this one frame's."""
        blurred, strength = self._chance(0.25 * strength, 1), strength * self._options.light
        gain = self._normal(0.12, 1, 4, 4) + self._normal(0.18, 1, 1, 1) + self._normal(0.035, 3, 1, 1)
        dimming = self._uniform(math.log(0.1), math.log(0.5)) * self._chance(dark)
        lighting = imaging.Lighting(
            _each(look.swap),
            _each(look.saturation * self._normal(0.15 * strength).exp()),
            _each(look.contrast * self._normal(0.15 * strength).exp()),
            (gain * strength + _each(dimming)).exp(),
            _each(look.coarseness + self._normal(0.35 * strength)),
            self._direction() * self._uniform(0, 1, 1) ** 2 * blur * blurred,
            _each(self._uniform(0, 1) ** 2 * imaging.MAX_NOISE * self._options.light),
        )
        return self._relight(rgb, lighting, blur)

    def _zoom(self, size: Tensor) -> Tensor:
        return self._geometry.template_size / self._geometry.context_side(size[:, :1], size[:, 1:])

    def _draw(self, pool: Pool) -> Tensor:
        lots = torch.rand(self._count, dtype=torch.float64, device=self._device)
        return torch.searchsorted(pool.cumulative, lots).clamp(max=len(pool.cumulative) - 1)

    def _kin(self, pool: Pool, rows: Tensor) -> Tensor:
        """For each row, the most similar of a few objects of its class, from another scene if there is one."""
        spans = pool.kin[rows, None].expand(-1, self._options.kin_candidates, 2)
        candidates = pool.by_class[self._among(spans)]
        distance = (pool.looks[candidates] - pool.looks[rows, None]).square().sum(2)
        distance = distance + 1e3 * (pool.scene[candidates] == pool.scene[rows, None])
        return candidates.gather(1, distance.argmin(1, keepdim=True))[:, 0]

    def _backdrop(self, pool: Pool) -> Tensor:
        return pool.backdrops[torch.randint(len(pool.backdrops), (self._count,), device=self._device)]

    def _among(self, spans: Tensor) -> Tensor:
        start, end = spans.unbind(-1)
        return start + torch.randint(2**31, start.shape, device=self._device) % (end - start)

    def _uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(self._count, *shape, device=self._device).uniform_(low, high)

    def _normal(self, deviation: float, *shape: int) -> Tensor:
        return torch.randn(self._count, *shape, device=self._device).clamp_(-2.5, 2.5).mul_(deviation)

    def _chance(self, share: float | Tensor, *shape: int) -> Tensor:
        return self._uniform(0, 1, *shape) < share

    def _sign(self, negative: float) -> Tensor:
        return 1.0 - 2 * self._chance(negative)

    def _direction(self) -> Tensor:
        return functional.normalize(torch.randn(self._count, 2, device=self._device))


def _outlined_box(alpha: Tensor, estimate: Tensor, has_outline: Tensor) -> tuple[Tensor, Tensor]:
    """The exact box of a warped outline that is wholly in the crop, or else the estimate; and if the outline serves."""
    side = alpha.shape[-1]
    covered = torch.stack([alpha.amax((1, 2)), alpha.amax((1, 3))], 1) > 0.4
    index = torch.arange(side, device=alpha.device)
    start, end = torch.where(covered, index, side).amin(2), torch.where(covered, index + 1, 0).amax(2)
    outlined = has_outline & (end - start > estimate[:, 2:] / 2).all(1)
    exact = outlined & ((start > 0) & (end < side)).all(1)
    return torch.where(exact[:, None], torch.cat([(start + end - side) / 2, end - start], 1), estimate), outlined


def _each(values: Tensor) -> Tensor:
    return values.view(-1, 1, 1, 1)
