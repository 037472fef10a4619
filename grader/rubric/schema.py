"""This module writes the rubric's JSON Schema, with which editors complete and check it."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from grader.rubric.cases import SOURCES
from grader.rubric.model import KINDS, Rubric


class _ForEditors(GenerateJsonSchema):
    """This generator leaves out what would only clutter an editor's list of completions."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        described = super().default_schema(schema)
        if not described.get("default"):
            described.pop("default", None)
        return described

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        described = super().dict_schema(schema)
        if "patternProperties" in described:
            described["additionalProperties"] = False
        return described


def schema_text() -> str:
    schema = Rubric.model_json_schema(schema_generator=_ForEditors)
    parts = schema["$defs"]
    parts["Criterion"]["oneOf"] = [{"required": [kind]} for kind in KINDS]
    parts["Cases"]["oneOf"] = [{"required": [source]} for source in SOURCES]
    return json.dumps({"$schema": _ForEditors.schema_dialect, **schema}, indent=2) + "\n"
