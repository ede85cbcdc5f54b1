import json
from datetime import datetime

import pytest
from importers.kettle.one_step import table
from kettle_files import fields, step
from support import write

from rowmill.model.errors import CheckError

DAY = {"name": "day", "hopType": "Date", "formatMask": "d.M.yy", "trimType": 3, "length": -1}
OWN = {"separator": ";", "fields": fields({"name": "own", "type": "String"})}


def csv_input(ignores):
    named = {"schemaDefinition": "Days", "ignoreFields": ignores, "namingScheme": "snake"}
    return step("CSVInput", filename="in.txt", **OWN, **named)


def text_input(ignores):
    named = {"schema_definition": "Days", "ignore_fields": ignores}
    return step("TextFileInput2", file={"name": "in.txt"}, **OWN, **named)


@pytest.mark.parametrize("reader", [csv_input, text_input])
def test_a_definition_gives_the_fields_only_if_the_step_ignores_its_own(reader):
    write("in.txt", " 3.4.24\n")
    assert table(reader(False), hop=True) == [("own",), (" 3.4.24",)]
    with pytest.raises(CheckError, match="no schema definition 'Days'"):
        table(reader(True), hop=True)
    write("metadata/schema-definition/Days.json", json.dumps({"fieldDefinitions": [DAY]}))
    assert table(reader(True), hop=True) == [("day",), (datetime(2024, 4, 3),)]
