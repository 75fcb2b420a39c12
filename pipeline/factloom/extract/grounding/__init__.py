"""Check a model's raw entities and facts against the text, and give those that hold their character spans.

The checks stop inventions. They do not overrule a reader that knows the language, so what is plausible stands.
"""

from factloom.extract.grounding.facts import ground
from factloom.extract.grounding.names import can_be_a_name
from factloom.extract.grounding.text import ChunkText

__all__ = ["ChunkText", "can_be_a_name", "ground"]
