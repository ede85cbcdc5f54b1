from talend_files import chain, fixed, kept, node, on, tables, through

GET = '((String)globalMap.get("{}"))'.format
COUNT = '((Integer)globalMap.get("{}_NB_LINE"))'.format


def put(number, key, code):
    return node(f"tSetGlobalVar_{number}", VARIABLES=[{"KEY": f'"{key}"', "VALUE": code}])


def single(number, schema, **codes):
    values = [{"SCHEMA_COLUMN": name, "VALUE": code} for name, code in codes.items()]
    return node(f"tFixedFlowInput_{number}", schema, USE_SINGLEMODE=True, VALUES=values)


def test_rows_go_from_node_to_node():
    assert through(fixed("id:int, name", [1, "a"], [2, None])) == [(1, "a"), (2, None)]


def test_a_later_subjob_reads_how_many_rows_a_source_gave():
    found = tables(
        chain(fixed("id:int", [1], [2]), kept("id:int")),
        chain(single(2, "n:Integer", n=COUNT("tFixedFlowInput_1")), kept("n:Integer", 2)),
        on("SUBJOB_OK", "tFixedFlowInput_1", "tFixedFlowInput_2"),
    )
    assert found[2] == [(2,)]


def test_an_iterate_link_fires_for_each_row_with_its_columns():
    found = tables(
        chain(fixed("name", ["a"], ["b"]), node("tFlowToIterate_1")),
        chain(single(2, "x", x=GET("row1.name") + " + row1.name"), kept("x")),
        on("ITERATE", "tFlowToIterate_1", "tFixedFlowInput_2"),
    )
    assert found[1] == [("aa",), ("bb",)]
