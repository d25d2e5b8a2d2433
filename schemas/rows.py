"""Structs to Arrow and back, column by column."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, chain
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec
import pyarrow as pa
from msgspec.structs import astuple

from askfirst.schemas.tables import TIMESTAMP
from askfirst.schemas.turns import TURN_DETAILS, Micros

Row = TypeVar("Row", bound=msgspec.Struct)

_SCALARS = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_(), Micros: TIMESTAMP}


@cache
def schema_of(row_type: type) -> pa.Schema:
    hints = get_type_hints(row_type, include_extras=True)
    return pa.schema([(name, _arrow_type(hint)) for name, hint in hints.items() if name not in TURN_DETAILS])


def _arrow_type(hint: Any) -> pa.DataType:
    origin = get_origin(hint)
    if origin in (Union, UnionType):
        return _arrow_type(next(option for option in get_args(hint) if option is not NoneType))
    if origin is Literal:
        return pa.string()
    if origin is list:
        return pa.list_(_arrow_type(get_args(hint)[0]))
    return _SCALARS[hint] if hint in _SCALARS else pa.struct(schema_of(hint))


def to_table(rows: Sequence[Row], row_type: type[Row]) -> pa.Table:
    return pa.Table.from_struct_array(to_array(rows, pa.struct(schema_of(row_type))))


def to_array(values: Sequence[Any], arrow_type: pa.DataType) -> pa.Array:
    """Like `pa.array`, for structs whose first fields are the Arrow struct's."""
    if pa.types.is_struct(arrow_type):
        cells = list(chain.from_iterable(map(astuple, values)))
        width = len(cells) // len(values) if values else 1
        columns = [to_array(cells[index::width], field.type) for index, field in enumerate(arrow_type)]
        return pa.StructArray.from_arrays(columns, fields=list(arrow_type))
    if pa.types.is_list(arrow_type):
        offsets = pa.array(list(accumulate(map(len, values), initial=0)), pa.int32())
        items = to_array(list(chain.from_iterable(values)), arrow_type.value_type)
        return pa.ListArray.from_arrays(offsets, items, type=arrow_type)
    return pa.array(values, arrow_type)


def from_table(table: pa.Table, row_type: type[Row]) -> list[Row]:
    """Rows as structs. Columns that the table lacks keep their defaults."""
    plain = pa.schema([(field.name, _without_timestamps(field.type)) for field in table.schema])
    return msgspec.convert(table.cast(plain).to_pylist(), list[row_type])  # type: ignore[valid-type]


def _without_timestamps(arrow_type: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(arrow_type):
        return pa.struct([(field.name, _without_timestamps(field.type)) for field in arrow_type])
    if pa.types.is_list(arrow_type):
        return pa.list_(_without_timestamps(arrow_type.value_type))
    return pa.int64() if pa.types.is_timestamp(arrow_type) else arrow_type
