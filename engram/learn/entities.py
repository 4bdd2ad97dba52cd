"""The people, projects, products, places and organisations that a text names."""

import re
from collections.abc import Mapping


def entity_key(name: str) -> str:
    return re.sub(r"['’]s\b|\W", "", name.casefold())


def find_entities(text: str, known: Mapping[str, str]) -> list[str]:
    names = re.findall(r"(?<=[a-z,] )[A-Z]\w+(?: [A-Z]\w+)*", text)
    names += [word for word in re.findall(r"\w+", text) if entity_key(word) in known]
    return list({entity_key(name): known.get(entity_key(name), name) for name in names}.values())
