"""Short names for things that are the same whenever their content is."""

import hashlib
import json


def digest(content: object) -> str:
    """Sixteen hexadecimal digits for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
