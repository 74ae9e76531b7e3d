import json
import shutil

import pytest

from concattrk_ros import Tracker
from concattrk_ros.errors import BundleError
from concattrk_ros.runtime.bundle import FILES, Bundle
from support.scenes import LITE


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Bundle.open(LITE).folder, tmp_path / "my modèl")


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("model", ["concattrk", LITE, "concattrk-slim"])
def test_shipped_bundles_are_small_and_state_their_terms(model):
    bundle = Bundle.open(model)
    assert sum(file.stat().st_size for file in bundle.folder.iterdir()) <= 25e6
    assert "research only" in bundle.provenance["terms"]


def test_a_bundle_opens_by_path_with_its_own_settings(folder):
    edit_manifest(folder, lambda manifest: manifest["settings"].update(window=0.123, size_rate=0.2))
    settings = Tracker(str(folder), "cpu", size_rate=0.9).settings
    assert (settings.window, settings.size_rate) == (0.123, 0.9)
    assert Bundle.open(folder).fingerprint == Bundle.open(LITE).fingerprint


def test_a_bundle_without_twin_settings_gets_them_on_the_scale_of_its_own_descriptors(folder):
    edit_manifest(folder, lambda manifest: manifest.update(settings={"nearby_similarity": 0.74}))
    settings = Tracker(folder, "cpu").settings
    assert (settings.usual_similarity, settings.twin_similarity) == pytest.approx((0.93, 0.905), abs=0.002)


def test_a_manifest_saved_by_a_windows_editor_opens(folder):
    manifest = folder / "manifest.json"
    manifest.write_bytes(b"\xef\xbb\xbf" + manifest.read_bytes().replace(b"\n", b"\r\n"))
    assert Bundle.open(folder).geometry == Bundle.open(LITE).geometry


def test_an_unknown_name_lists_the_shipped_models():
    with pytest.raises(BundleError, match="concattrk, concattrk-lite"):
        Bundle.open("concatrk")


@pytest.mark.parametrize("file", FILES)
def test_a_damaged_or_missing_file_is_named(folder, file):
    (folder / file).write_bytes((folder / file).read_bytes()[:-1])
    with pytest.raises(BundleError, match=f"{file} is damaged"):
        Bundle.open(folder)
    (folder / file).unlink()
    with pytest.raises(BundleError, match=f"{file} is missing"):
        Bundle.open(folder)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest: manifest.update(format=99), "upgrade"),
        (lambda manifest: manifest.update(format="one"), "damaged"),
        (lambda manifest: manifest.pop("checksums"), "damaged"),
        (lambda manifest: manifest["geometry"].update(grid=3), "geometry"),
        (lambda manifest: manifest["settings"].update(window=7), r"manifest\.json.*window"),
    ],
)
def test_a_newer_or_wrong_manifest_is_refused(folder, change, cause):
    edit_manifest(folder, change)
    with pytest.raises(BundleError, match=cause):
        Tracker(folder, "cpu")
