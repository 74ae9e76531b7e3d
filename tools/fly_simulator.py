"""Fly the follower in the tests' simulator, with the real tracker.

python tools/fly_simulator.py runs [MODEL]    20 runs of 60 s of each scenario, as a table
python tools/fly_simulator.py live OUT.png    one run through the real nodes, on this machine only, as a plot
"""

from __future__ import annotations

import functools
import multiprocessing
import os
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from concattrk_ros import Tracker
from concattrk_ros.evaluation.parallel import prepare_worker
from concattrk_ros.ros.transport import isolate_replay
from support.closed_loop import FAULTS, SCENARIOS, Log, Loop
from support.simulator import FPS

RUNS, SECONDS = 20, 60


@functools.lru_cache(maxsize=None)
def _tracker(model: str) -> Tracker:
    return Tracker(model, "cpu")


def _run(model: str, name: str, seed: int) -> dict[str, float]:
    loop = Loop(_tracker(model), SCENARIOS[name], seed)
    loop.fly(SECONDS)
    return loop.log.shares()


def _stop(model: str, fault: str, seed: int) -> float:
    loop = Loop(_tracker(model), SCENARIOS["walker"], seed)
    loop.fly(4)
    return loop.seconds_to_stop(fault)


def runs(model: str = "concattrk-lite") -> None:
    with multiprocessing.get_context("spawn").Pool(initializer=prepare_worker) as pool:
        for fault in FAULTS:
            seconds = pool.map(functools.partial(_stop, model, fault), range(RUNS))
            print(f"{fault}: zero after {max(seconds):.2f} s at most")
        for name in SCENARIOS:
            shares = pool.map(functools.partial(_run, model, name), range(RUNS), 1)
            print(f"{name}: in view throughout {sum(run['in view'] == 1 for run in shares)} of {RUNS} runs")
            for measure in shares[0]:
                values = [run[measure] for run in shares]
                print(f"  {measure}: {np.mean(values):.1%} of frames, {min(values):.1%} in the worst run", flush=True)


def live(out: str) -> None:
    isolate_replay()
    os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
    from support.live_loop import LiveLoop
    from support.ros import Rig

    with Rig() as rig:
        loop = LiveLoop(rig, SCENARIOS["walker"], 0)
        loop.start_nodes()
        loop.fly(SECONDS)
    print(", ".join(f"{measure} {share:.1%}" for measure, share in loop.log.shares().items()))
    _plot(loop.log, out)


def _plot(log: Log, out: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure((10, 4.4), layout="constrained")
    axes = figure.subplot_mosaic([["map", "apart"], ["map", "speed"]])
    drone, walker, seconds = np.array(log.drone), np.array(log.traveller), np.arange(len(log.drone)) / FPS
    estimates, stamps = list(log.targets.values()), np.array(list(log.targets)) / FPS
    axes["map"].plot(*walker[:, :2].T, "k", label="walker")
    axes["map"].plot(*np.array([each.position[:2] for each in estimates]).T, "C1", lw=1, label="~/target")
    axes["map"].plot(*drone[:, :2].T, "C0", label="drone")
    for frame in range(0, len(drone), 5 * FPS):
        axes["map"].plot(*np.stack([drone[frame, :2], walker[frame, :2]]).T, "0.8", lw=1, zorder=0)
    axes["map"].set(aspect="equal", adjustable="datalim", xlabel="x, m", ylabel="y, m", title="Joined every 5 s")
    axes["apart"].plot(seconds, np.hypot(*(walker - drone)[:, :2].T), "C0", label="stand-off")
    axes["apart"].plot(seconds, drone[:, 2], "C2", label="height")
    axes["apart"].set(ylabel="m", ylim=(4, 13))
    axes["speed"].plot(stamps, [np.hypot(*each.velocity[:2]) for each in estimates], "C1", lw=1, label="~/target")
    axes["speed"].plot(seconds, np.linalg.norm(log.velocity, axis=1), "k", label="walker")
    axes["speed"].set(xlabel="s", ylabel="speed, m/s", ylim=(0, 2.8))
    for each in axes.values():
        each.legend(loc="upper left", ncols=1 if each is axes["map"] else 2, frameon=False)
    figure.savefig(out, dpi=100)


if __name__ == "__main__":
    {"runs": runs, "live": live}[sys.argv[1]](*sys.argv[2:])
