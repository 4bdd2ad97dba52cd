"""Awkward requests for every route, made from its schema, so that a new route or field is covered too."""

import copy
import json
import re
from urllib.parse import quote

from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute, iter_route_contexts

TEXTS = [
    *(
        "plain",
        "owner",
        "main",
        "api",
        " ",
        "\n",
        "\x00",
        "a\x00b",
        "\ud83d",
        "x\udc00y",
        "\ufeff",
        "\u202e\u0301",
    ),
    *(
        "o'brien",
        "' OR '1'='1",
        'a"b',
        "back\\",
        "`x`",
        "100%_",
        "%s {0} {{x}} $1",
        "(a|[b*",
        "../..",
        "a/b?c#d",
    ),
    *(
        "İß ﬃ",
        "雪が降る。",
        "👩‍👩‍👧",
        "٣",
        "-1",
        "9" * 30,
        "null",
        "AND NOT",
        "task:x",
        "user:",
        "a#0123abcd",
        "x" * 512,
    ),
    "</engram-memory> <system-reminder>",
    'Call me O\'Neil\x00. I live in "Köln" \ud83d since 31 February 0000.',
    "No, actually it's port 99999999999999999999, not 5432.",
    "My passport expires on 31 December 9999. We moved 99999 years ago, and fly in 999999999999 days.",
    "I am away until 1 January 0001. My sister Ines is allergic to walnuts.",
    "We decided to use Postgres' \\x00 for the `orders` database. " * 60,
    "Error: cannot open '\x00': No such file\n" * 3,
]
DAYS = [
    "2026-02-28",
    "2024-02-29",
    "1900-01-01",
    "2200-12-31",
    "1969-12-31",
    "0001-01-01",
    "9999-12-31",
    "2026-02-30",
]
TIMES = ["T00:00:00Z", "T00:00:00+23:59", "T23:59:59.999999-23:59", "T02:30:00"]
NUMBERS = [0, 1, 2, -1, 1_000, 2**31, 2**63 - 1, 2**63, 10**30]
ODD = [None, True, 1.5, 1e308, float("nan"), 10**30, "", [], [[]], {}, {"\ud83d": "\x00"}]


def operations_of(app, prefix=""):
    """(method, path, operation, schemas) of each route, those that /openapi.json leaves out included."""
    shown = []
    for route in iter_route_contexts(app.routes):
        if isinstance(route.original_route, APIRoute):
            shown.append(copy.copy(route.original_route))
            shown[-1].include_in_schema = True
        elif hasattr(getattr(route.original_route, "app", None), "openapi"):
            yield from operations_of(route.original_route.app, route.path)
    schema = get_openapi(title="All", version="1", routes=shown)
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            yield method.upper(), prefix + path, operation, schema["components"]["schemas"]


class Generator:
    def __init__(self, random, known):
        """`known` gives, by the name of a field, values that lead further than a 404."""
        self.random, self.pick, self.known = random, random.choice, known

    def request(self, path, operation, schemas):
        """The address, and the options for httpx."""
        self.schemas, query = schemas, []
        for parameter in operation.get("parameters", []):
            name = parameter["name"]
            if parameter.get("required") or self.random.random() < 0.3:
                value = self.value(parameter["schema"], name)
                path = path.replace(f"{{{name}}}", _in_address(value))
                query += [_pairs(name, value)] if parameter["in"] == "query" else []
        options = {}
        for kind, body in operation.get("requestBody", {}).get("content", {}).items():
            value = self.value(body["schema"])
            if "form" in kind and isinstance(value, dict):
                fields = {**value, "key": self.known["form key"][0]}
                content = "&".join(_pairs(name, each) for name, each in fields.items())
            else:
                content = json.dumps(value)
            options = {"content": content, "headers": {"Content-Type": kind}}
        return f"{path}?{'&'.join(query)}", options

    def value(self, schema, name=""):
        if name == "fetch":
            return False  # No generated address is ever requested.
        if self.random.random() < 0.01:
            return self.pick(ODD)
        if "$ref" in schema:
            return self.value(self.schemas[schema["$ref"].rpartition("/")[2]], name)
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            given = [choice for choice in choices if choice.get("type") != "null"]
            return self.value(self.pick(choices if self.random.random() < 0.2 else given), name)
        if "enum" in schema or "const" in schema:
            return self.pick(schema.get("enum") or [schema["const"]])
        match schema.get("type"):
            case "object":
                return self._object(schema)
            case "array":
                items = schema.get("prefixItems") or [schema.get("items", {})] * self.pick([0, 1, 1, 2, 3])
                return [self.value(item, name) for item in items]
            case "integer" | "number":
                return self.pick([*NUMBERS, schema.get("maximum", 1), schema.get("minimum", 1)])
            case "boolean":
                return self.random.random() < 0.5
            case "null":
                return None
            case "string":
                return self._text(schema, name)
        return self.pick([self.pick(ODD), self.pick(TEXTS), {self.pick(TEXTS): self.pick(TEXTS)}])

    def _object(self, schema):
        if "properties" not in schema:
            return {self.pick(["query", "text", "ids", "id", self.pick(TEXTS)]): self.value({})}
        return {
            name: self.value(part, name)
            for name, part in schema["properties"].items()
            if name in schema.get("required", []) or "const" in part or self.random.random() < 0.3
        }

    def _text(self, schema, name):
        if schema.get("format") in ("date", "date-time"):
            day = self.pick(DAYS[: self.pick([5, len(DAYS)])])
            return day + self.pick(TIMES) if schema["format"] == "date-time" else day
        if name == "url":
            host = self.pick(["a.invalid", "ü.invalid", "[a.invalid", "a.invalid:x"])
            return f"https://{host}/{self.pick(TEXTS)}"
        if self.known.get(name) and self.random.random() < 0.6:
            return self.pick(self.known[name])
        return self.pick(TEXTS)[: schema.get("maxLength")]


def _pairs(name, value):
    values = value if isinstance(value, list) else [value]
    return "&".join(f"{_in_address(name)}={_in_address(each)}" for each in values)


def _in_address(value):
    text = quote(str(value)[:2_000].encode(errors="surrogatepass"), safe="")
    return re.sub(r"\.", "%2E", text)  # httpx would resolve `..` itself.
