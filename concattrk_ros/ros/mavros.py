"""Whether MAVROS would fly a command along the body's axes."""

from __future__ import annotations

import math
import posixpath
import time
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.publisher import Publisher

from concattrk_ros.ros.subscriptions import UNKNOWN_NODE

PLUGIN = "setpoint_velocity"
BODY_FRAMES = ("BODY_NED", "BODY_OFFSET_NED")
ASK_EVERY_S, TRUST_FOR_S = 0.1, 1.0


class FrameCheck:
    """MAVROS ignores a command's `frame_id`, and after each start takes forward for east until `mav_frame` is set.

    An answer holds only for the subscribers that there were when it was asked for, so a restart voids it at once.
    """

    def __init__(self, node: Node, commands: Publisher) -> None:
        self._node, self._commands = node, commands
        self._plugins: dict[str, _Plugin] = {}

    def veto(self) -> str:
        """Why no motion may be commanded now, if there is a reason. Call it before each command."""
        matched = self._commands.get_subscription_count()
        subscribers = self._node.get_subscriptions_info_by_topic(self._commands.topic)
        suspects = [each for each in subscribers if each.node_name in (PLUGIN, UNKNOWN_NODE)]
        names = {posixpath.join(each.node_namespace, PLUGIN) for each in suspects if each.node_name == PLUGIN}
        if len(names) < len(suspects):  # A node's name is discovered after its subscriptions.
            owner = posixpath.dirname(self._commands.topic_name)
            names |= {owner} if posixpath.basename(owner) == PLUGIN else set(self._plugins)
        for name in names - set(self._plugins):
            self._plugins[name] = _Plugin(self._node, name)
        audience = frozenset(bytes(each.endpoint_gid) for each in suspects)
        vetoes = [self._plugins[name].veto(audience) for name in sorted(names)]
        return next(filter(None, vetoes), "a subscriber is not yet known" if matched > len(subscribers) else "")


class _Plugin:
    def __init__(self, node: Node, name: str) -> None:
        self._name = name
        self._client: Any = node.create_client(GetParameters, f"{name}/get_parameters")
        self._question: Any = None
        self._asked_at = self._answer_asked_at = -math.inf
        self._frame = ""
        self._audience: frozenset[bytes] = frozenset()

    def veto(self, audience: frozenset[bytes]) -> str:
        self._ask(audience)
        if not audience <= self._audience or time.monotonic() - self._answer_asked_at > TRUST_FOR_S:
            return f"{self._name} has not said what its mav_frame is"
        if self._frame not in BODY_FRAMES:
            return f"MAVROS would fly commands in {self._frame}: ros2 param set {self._name} mav_frame BODY_NED"
        return ""

    def _ask(self, audience: frozenset[bytes]) -> None:
        now, open_question = time.monotonic(), self._question and not self._question.done()
        if now - self._asked_at < (TRUST_FOR_S / 2 if open_question else ASK_EVERY_S * (audience <= self._audience)):
            return
        if open_question:
            self._client.remove_pending_request(self._question)

        def on_answer(question: Any) -> None:
            values = question.result().values
            self._frame = (values and values[0].string_value) or "an unknown frame"
            self._audience, self._answer_asked_at = audience, now

        self._asked_at, self._question = now, self._client.call_async(GetParameters.Request(names=["mav_frame"]))
        self._question.add_done_callback(on_answer)
