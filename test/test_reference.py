import runpy

from support.scenes import ROOT


def test_the_parameter_file_and_page_are_current():
    for path, make in runpy.run_path(str(ROOT / "tools" / "write_reference.py"))["FILES"].items():
        assert path.read_text() == make(), "run python tools/write_reference.py"
