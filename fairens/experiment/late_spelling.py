"""Options in a trial's messages, left unspelled until someone reads them.

A worker does not know which interface the user is in, and a stored trial may be read from another.
"""

import json
import re
from typing import Any

from fairens.spelling import option

_OPEN, _CLOSE = "\ue000", "\ue001"  # from Unicode's private area, so no text has them


def unspelled(name: str, value: Any) -> str:
    return _OPEN + json.dumps([name, value], default=str) + _CLOSE


def spelled(text: str) -> str:
    return re.sub(rf'{_OPEN}(\[".*?\]){_CLOSE}', lambda found: option(*json.loads(found[1])), text)
