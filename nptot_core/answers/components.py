"""The time components that the sampler's topics share."""

import numpy as np

from nptot_core.answers.names import TopicNames
from nptot_core.sampler.posterior import TopicCurves
from nptot_core.table import Table
from nptot_core.times import TimeAxis, format_times, periods

_LEAST_COMPONENT_PART = 0.01


def time_components(curves: TopicCurves, names: TopicNames, axis: TimeAxis) -> Table:
    """In order of time. A topic's weight is its part of the component."""
    components = curves.components
    joint = components.topic_weights * curves.weights[:, None]
    parts = joint / np.maximum(joint.sum(axis=0), 1e-300)
    unit, size = "number", 1.0
    if not axis.numeric:
        typical = np.median(components.sds) if len(components.sds) else 0
        fitting = [name for name in ("year", "day", "hour", "minute") if periods.SECONDS[name] <= 2 * typical]
        unit, size = (f"{fitting[0]}s", periods.SECONDS[fitting[0]]) if fitting else ("seconds", 1.0)
    order = np.argsort(components.means, kind="stable")
    topics = []
    for weights in parts.T[order]:
        rows = np.argsort(-weights, kind="stable")[
            : max(np.count_nonzero(weights >= _LEAST_COMPONENT_PART), 1)
        ]
        named = zip(*names.of(rows), weights[rows].tolist(), strict=True)
        topics.append(
            [{"topic_id": topic_id, "weight": weight, "label": label} for topic_id, label, weight in named]
        )
    return Table(
        {
            "component_id": order,
            "mean": format_times(components.means[order], axis),
            "sd": components.sds[order] / size,
            "unit": [unit] * len(order),
            "weight": components.weights[order],
            "topics": topics,
        }
    )
