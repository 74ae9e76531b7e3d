"""Quality of service, for inputs whose publishers are not known in advance and for outputs."""

from __future__ import annotations

import enum
import logging
import re
from typing import Any, Callable

from rclpy.node import Node, SubscriptionEventCallbacks
from rclpy.qos import QoSProfile, ReliabilityPolicy

OUTPUT_QUEUE = 5
"""Outputs are reliable with this short queue, which any subscriber can match."""
IMAGE_QUEUE = 5
"""Room for images that come in a burst, or whose lost fragments are being sent again. Taking one in is quick."""
UNKNOWN_NODE = "_NODE_NAME_UNKNOWN_"

logger = logging.getLogger(__name__)


def policy_name(policy: enum.Enum) -> str:
    """Such as "best effort". Foxy's names have prefixes."""
    return re.sub("^RMW_QOS_POLICY_[A-Z]+_", "", policy.name).replace("_", " ").lower()


class MatchedSubscription:
    """Reliable unless a publisher is best-effort, with room for `depth` messages.

    Large best-effort images starve under default middleware settings, while a reliable subscriber never
    hears a best-effort publisher, so neither choice serves every camera.
    """

    def __init__(self, node: Node, kind: type, topic: str, callback: Callable[[Any], None], depth: int = 1) -> None:
        self._node, self._arguments, self._depth = node, (kind, topic, callback), depth
        self._subscribe(ReliabilityPolicy.RELIABLE)
        self.topic: str = self._subscription.topic_name

    def match(self) -> None:
        """Follow the publishers that exist now. Call it regularly."""
        publishers = self._node.get_publishers_info_by_topic(self._arguments[1])
        offered = {publisher.qos_profile.reliability for publisher in publishers}
        wanted = (
            ReliabilityPolicy.BEST_EFFORT if ReliabilityPolicy.BEST_EFFORT in offered else ReliabilityPolicy.RELIABLE
        )
        if offered and wanted != self._reliability:
            self._node.destroy_subscription(self._subscription)
            self._subscribe(wanted)
            logger.info("following the publisher of %s: %s", self.topic, policy_name(wanted))

    def _subscribe(self, reliability: ReliabilityPolicy) -> None:
        self._reliability = reliability
        self._subscription = self._node.create_subscription(
            *self._arguments,
            QoSProfile(depth=self._depth, reliability=reliability),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )
