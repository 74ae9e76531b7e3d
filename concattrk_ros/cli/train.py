from __future__ import annotations

import argparse
import math
import time
from pathlib import Path

from concattrk_ros.errors import InputError, needs

REMEDY = "in a clone, pip install '.[train]'"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", help="A YAML file, or the name of a shipped recipe such as finetune-lite.")
    parser.add_argument("--out", type=Path, required=True, help="The run's folder. A run that is there resumes.")
    parser.add_argument(
        "--data",
        action="append",
        default=[],
        metavar="[LAYOUT=]FOLDER",
        help="Replaces the recipe's data; may be repeated. With no layout, videos beside their box files.",
    )
    parser.add_argument("--steps", help="A budget in steps, in place of the recipe's budget.")
    parser.add_argument("--seconds", help="A budget by the wall clock over all sittings, in place of the recipe's.")
    parser.add_argument(
        "--pause-after",
        type=float,
        default=math.inf,
        metavar="SECONDS",
        help="End this sitting with a checkpoint after so long, start-up included.",
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="SECTION.NAME=VALUE", help="Change the recipe; may be repeated."
    )


def run(arguments: argparse.Namespace) -> None:
    began = time.monotonic()
    if not arguments.pause_after >= 0:
        raise InputError(f"--pause-after must be 0 or more seconds, not {arguments.pause_after}")
    with needs("training", REMEDY):
        from concattrk_ros.training.recipe import Recipe

    budget = [f"run.steps={arguments.steps or 0}", f"run.seconds={arguments.seconds or 0}"]
    changes = (budget if arguments.steps or arguments.seconds else []) + arguments.set
    recipe = Recipe.load(arguments.recipe, changes, arguments.data)
    with needs("training", REMEDY):  # After the recipe, so that a slip in it is refused before torch loads.
        from concattrk_ros.training.loop import train

    train(recipe, arguments.out, pause_after=arguments.pause_after, began=began)
