from __future__ import annotations

import argparse

from concattrk_ros.cli.tracker_options import add_option
from concattrk_ros.runtime.bundle import Bundle
from concattrk_ros.tracking.settings import ModelChoice


def configure(parser: argparse.ArgumentParser) -> None:
    add_option(parser, ModelChoice.named("model"))
    parser.add_argument("--rebuild", action="store_true", help="Build and time afresh, whatever is cached.")
    parser.add_argument("--verbose", action="store_true", help="Show TensorRT's own log.")


def run(arguments: argparse.Namespace) -> None:
    bundle = Bundle.open(arguments.model)
    from concattrk_ros.runtime.tensorrt.engines import load_or_build

    backend = load_or_build(bundle, rebuild=arguments.rebuild, verbose=arguments.verbose)
    print(f"{bundle.name} is ready: {backend.description}")
