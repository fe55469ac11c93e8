"""The seed behind a `random_state`."""

from typing import Any

import numpy as np

from clausewise.core.messages import argument_name
from clausewise.core.settings import check_whole


def choose_seed(random_state: Any) -> int:
    """A whole number, drawn if none is given."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    check_whole(f"The seed ({argument_name('random_state')})", random_state, 0)
    return int(random_state)
