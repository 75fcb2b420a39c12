"""Plain text and Markdown, either of which may open with YAML front matter."""

import re
from collections.abc import Iterator
from typing import Any, ClassVar

import yaml

from factloom.errors import UnreadableError
from factloom.read.parts import Part, take, take_date
from factloom.resources import yaml_problem
from factloom.settings import SourceOptions
from factloom.text.encoding import decode, one_line

_FRONT_MATTER = re.compile(r"\s*---[ \t]*(\n\s*(?:#.*\n\s*)*[\w\"' -]+:(?s:.*?))\n(?:---|\.\.\.)[ \t]*(?:\n+|\Z)")
_TITLE = re.compile(r"\s*(?:#{1,6}[ \t]+(.+)|(.+)\n=+[ \t]*(?:\n|\Z))")


class _Loader(yaml.SafeLoader):
    """Leaves dates and octal-looking ids as they were typed, and expands no alias."""

    yaml_constructors: ClassVar[dict[Any, Any]] = {
        **yaml.SafeLoader.yaml_constructors,
        "tag:yaml.org,2002:timestamp": yaml.SafeLoader.construct_scalar,
        "tag:yaml.org,2002:int": lambda _, node: (
            int(node.value) if re.fullmatch(r"0|-?[1-9]\d*", node.value) else node.value
        ),
        "tag:yaml.org,2002:bool": lambda _, node: {"true": True, "false": False}.get(node.value.lower(), node.value),
    }

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            return yaml.ScalarNode("tag:yaml.org,2002:str", f"*{self.get_event().anchor}")  # type: ignore[no-untyped-call]
        return super().compose_node(parent, index)


def read_plain_text(data: bytes, options: SourceOptions) -> Iterator[Part]:
    text = decode(data)
    match = _FRONT_MATTER.match(text)
    fields = _front_matter(match[1]) if match else {}
    date = take_date(fields, options.date_field or "date")
    title = take(fields, options.title_field or "title")
    yield Part(
        text=text[match.end() :] if match and (fields or date or title) else text,
        title=None if title is None else one_line(str(title)) or None,
        date=date,
        date_source="front matter" if date else None,
        metadata=fields,
    )


def read_markdown(data: bytes, options: SourceOptions) -> Iterator[Part]:
    for part in read_plain_text(data, options):
        heading = _TITLE.match(part.text)
        title = one_line(heading[1] or heading[2]).removesuffix(" #") if heading else None
        yield part._replace(title=part.title or title or None)


def _front_matter(text: str) -> dict[str, Any]:
    try:
        fields = yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UnreadableError(
            f"its front matter is not valid YAML ({yaml_problem(error)}); mend or remove it"
        ) from error
    return {str(key): value for key, value in fields.items()} if isinstance(fields, dict) else {}
