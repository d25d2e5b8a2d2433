"""Writes the JSON Schemas that editors use: `python -m askfirst.schemas.generate`."""

import ast
import inspect
import json
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel

from askfirst.schemas.battery import Battery
from askfirst.schemas.cases import CasesFile
from askfirst.schemas.policy import FileModel, Policy
from askfirst.schemas.settings import Settings

MODELS: dict[str, type[BaseModel]] = {
    "policy": Policy,
    "cases": CasesFile,
    "settings": Settings,
    "battery": Battery,
}


def _describe(model: type[BaseModel]) -> None:
    """Fields get their docstrings here. Left to pydantic, that would add 45 ms to every command."""
    (definition,) = ast.parse(inspect.getsource(model)).body
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                model.model_fields[name].description = inspect.cleandoc(text)
    model.model_rebuild(force=True)
    for subclass in model.__subclasses__():
        _describe(subclass)


def json_schemas() -> dict[Path, str]:
    _describe(FileModel)
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        Path(__file__).with_name(f"{name}.schema.json"): json.dumps(
            dialect | model.model_json_schema(), indent=2
        )
        + "\n"
        for name, model in MODELS.items()
    }


if __name__ == "__main__":
    for path, text in json_schemas().items():
        path.write_text(text, encoding="utf-8")
