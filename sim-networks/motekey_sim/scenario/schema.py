"""The JSON Schema of scenario files. sim-networks/scenario.schema.json is a copy."""

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from motekey_sim.scenario.model import Scenario


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False  # it would only repeat the field's name


def json_schema() -> JsonSchemaValue:
    """It covers each field by itself; rules.py has what concerns several."""
    schema = Scenario.model_json_schema(schema_generator=_Generator)
    return {"$schema": _Generator.schema_dialect, **schema}
