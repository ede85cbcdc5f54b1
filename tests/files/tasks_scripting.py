from rowmill.jobs.scripting import JavaScript


def examples():
    return [JavaScript("rows.length > 0", library="kettle", rows="t", params={"a": "b"})]
