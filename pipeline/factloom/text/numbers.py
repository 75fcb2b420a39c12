"""Numbers as text writes them."""

import re
from decimal import Decimal

NUMBER = re.compile(r"-?(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,29}|0)(?:\.\d+)?")
_SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_QUANTITY = re.compile(rf"[$€£¥]?({NUMBER.pattern})(?: ?({'|'.join(_SCALES)}))?(?:%| [^\d]*)?", re.IGNORECASE)


def leading_number(text: str) -> str | None:
    """ "1,200 staff" gives 1200, and "$2.5 million" 2500000. A unit is dropped."""
    match = _QUANTITY.fullmatch(text.strip())
    if not match:
        return None
    return f"{Decimal(match[1].replace(',', '')).scaleb(_SCALES.get((match[2] or '').lower(), 0)):f}"
