"""The Kalman filter over the target's position and velocity, and the offset between the two clocks."""

from __future__ import annotations

import cv2
import numpy as np

from concattrk_ros.following.ground import Fix

POSITION, VELOCITY, CLOCK = slice(0, 3), slice(3, 6), 6
ACCELERATION_DENSITY = np.diag([0.25, 0.25, 0.05])
"""Of the target's random acceleration, in m²/s³."""
FIRST_SPEED_ERROR = np.array([1.5, 1.5, 0.3])
CLOCK_MEMORY_S = 300.0
CLOCK_LIMIT = 3
"""In standard errors."""
MAX_UNSEEN_S = 1.0
JUMP = 50.0
"""A fix at this squared Mahalanobis distance starts the filter afresh: the box has leapt, or the odometry has."""


class TargetFilter:
    """Constant velocity.

    The clocks' offset is in the state because it makes the drone's pitching look like the target's motion. A follower
    answers that by pitching more: 30 ms is enough to keep it rocking.
    """

    def __init__(self) -> None:
        self._kalman = cv2.KalmanFilter(7, 3, 0, cv2.CV_64F)
        self._track: object = None
        self._stamp, self._by_depth = 0.0, False

    @property
    def clock_offset(self) -> float:
        """How far the odometry's stamps are ahead of the images'. Fixes are made with the pose that much later."""
        return float(self._kalman.statePost[CLOCK, 0])

    def estimate(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Position, velocity, and the covariance of each."""
        state, covariance = self._kalman.statePost.flatten(), self._kalman.errorCovPost.copy()
        return state[POSITION], state[VELOCITY], covariance[POSITION, POSITION], covariance[VELOCITY, VELOCITY]

    def update(self, track: object, stamp: float, measured: Fix, clock_error: float) -> bool:
        """Whether the fix was news. Depth that comes late is for a frame that the ground has already placed."""
        seconds = stamp - self._stamp
        same = track == self._track and abs(seconds) <= MAX_UNSEEN_S
        if same and (seconds == 0 or (seconds < 0 and measured.by_depth and not self._by_depth)):
            return False
        if track != self._track:
            self._kalman.statePost, self._kalman.errorCovPost = np.zeros((7, 1)), clock_error**2 * np.eye(7)
        if not (same and seconds > 0):
            self._start(measured, keep_velocity=False)
        elif measured.by_depth != self._by_depth:  # The step from one kind of fix to the other is no motion.
            self._start(measured, keep_velocity=True)
        else:
            self._correct(seconds, measured, clock_error)
        self._track, self._stamp, self._by_depth = track, stamp, measured.by_depth
        return True

    def _start(self, measured: Fix, *, keep_velocity: bool) -> None:
        state, before = self._kalman.statePost.flatten(), self._kalman.errorCovPost
        covariance = np.diag(before.diagonal())
        state[POSITION] = measured.position
        covariance[POSITION, POSITION] = measured.noise
        if not keep_velocity:
            state[VELOCITY], covariance[VELOCITY, VELOCITY] = 0, np.diag(FIRST_SPEED_ERROR**2)
        self._kalman.statePost, self._kalman.errorCovPost = state[:, None], covariance

    def _correct(self, seconds: float, measured: Fix, clock_error: float) -> None:
        kalman, transition, growth = self._kalman, np.eye(7), np.zeros((7, 7))
        transition[POSITION, VELOCITY] = seconds * np.eye(3)
        powers = np.array([[seconds**3 / 3, seconds**2 / 2], [seconds**2 / 2, seconds]])
        growth[:CLOCK, :CLOCK] = np.kron(powers, ACCELERATION_DENSITY)
        growth[CLOCK, CLOCK] = clock_error**2 * seconds / CLOCK_MEMORY_S
        observed = np.column_stack([np.eye(3, 6), measured.slip])
        kalman.transitionMatrix, kalman.processNoiseCov = transition, growth
        kalman.measurementMatrix, kalman.measurementNoiseCov = observed, measured.noise
        surprise = measured.position - kalman.predict()[POSITION, 0]
        spread = kalman.errorCovPre[POSITION, POSITION] + measured.noise + measured.bias
        if surprise @ np.linalg.solve(spread, surprise) > JUMP:
            self._start(measured, keep_velocity=False)
        else:
            state = kalman.correct(observed @ kalman.statePre + surprise[:, None])
            state[CLOCK] = state[CLOCK].clip(-CLOCK_LIMIT * clock_error, CLOCK_LIMIT * clock_error)
            kalman.statePost = state
