from __future__ import annotations

import argparse
import logging
from pathlib import Path

from concattrk_ros import __version__
from concattrk_ros.cli.outputs import with_progress
from concattrk_ros.cli.recorded import add_source_options, source_and_box
from concattrk_ros.cli.tracker_options import make_tracker
from concattrk_ros.evaluation.run import retrace
from concattrk_ros.files import replacing
from concattrk_ros.report.page import page
from concattrk_ros.report.timeline import Timeline
from concattrk_ros.sources.source import read_ahead

logger = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("concattrk-report.html"), help="Default: %(default)s.")
    add_source_options(parser)


def run(arguments: argparse.Namespace) -> None:
    source, box = source_and_box(arguments, {"--out": arguments.out})
    with replacing(arguments.out) as draft:
        tracker, timeline = make_tracker(arguments), Timeline(source.fps)
        moments = read_ahead(source.moments("state", "diagnostics"))
        for moment, step in with_progress(retrace(tracker, moments, box), source):
            timeline.add(moment, step)
        facts = {
            "Source": str(arguments.source),
            "Topic": source.topic,
            "Frames": "{}x{} at {:.4g} Hz".format(*timeline.size, source.fps),
            "Target": f"--box {box}" if box else "the recorded selections",
            "Model": tracker.bundle.name,
            "Back end": tracker.backend.description,
            "Changed settings": ", ".join(arguments.set),
            "Version": __version__,
        }
        html = page(arguments.source.resolve().name, timeline, source.fps, facts, source.warnings)
        draft.write_text(html, encoding="utf-8", errors="replace")
    logger.info("wrote %s", arguments.out)
