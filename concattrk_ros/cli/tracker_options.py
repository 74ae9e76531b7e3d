"""The options of every command that runs the tracker."""

from __future__ import annotations

import argparse
from typing import Any

from concattrk_ros.errors import InputError
from concattrk_ros.options import Option
from concattrk_ros.tracking.settings import ModelChoice, Settings
from concattrk_ros.tracking.tracker import Tracker


def add_option(parser: argparse.ArgumentParser, option: Option) -> None:
    def parse(text: str) -> Any:
        try:
            return option.parse(text)
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    parser.add_argument(
        f"--{option.name.replace('_', '-')}",
        type=parse,
        default=option.default,
        metavar="|".join(option.choices) or None,
        help=f"{option.meaning} Default: %(default)s.",
    )


def add_tracker_options(parser: argparse.ArgumentParser) -> None:
    for option in (*ModelChoice.declared().values(), Settings.named("fps")):
        add_option(parser, option)
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help=f"Override a tuned setting; may be repeated. The settings: {', '.join(Settings.declared())}.",
    )


def chosen_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    pairs = (assignment.partition("=") for assignment in arguments.set)
    return {"fps": arguments.fps, **{name: Settings.named(name).parse(text) for name, _, text in pairs}}


def make_tracker(arguments: argparse.Namespace) -> Tracker:
    return Tracker(arguments.model, arguments.backend, arguments.threads, **chosen_settings(arguments))
