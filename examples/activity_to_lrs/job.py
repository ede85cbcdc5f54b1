"""Send consenting students' course activity to an xAPI Learning Record Store."""

from pathlib import Path

import rowmill as rm

SAMPLE = Path(__file__).parent / "data"
CONSENTING = "select distinct course_id, user_id from consent where answer = 'yes'"

# A UUID of version 3, made from the row: a store knows by it a statement that it already has.
STATEMENT_ID = r"""regexp_replace(
    md5($registration || '/' || verb || '/' || id),
    '(.{8})(.{4}).(.{3}).(.{3})(.{12})', '\1-\2-3\3-8\4-\5'
)"""
STATEMENT = {
    "id": STATEMENT_ID,
    "actor": {"account": {"homePage": "$site", "name": "user_id"}},
    "verb": {"id": "$site || '/verbs/' || verb"},
    "object": {"id": "$site || '/courses/' || url_encode(course_id) || '/' || url_encode(item)"},
    "context": {"registration": "$registration"},
    "timestamp": "timezone('UTC', happened_at)",
}


@rm.flow
def find_newest(store: rm.Connection, registration: str) -> rm.Outputs:
    """Set `since` to the time of the store's newest statement, as the database writes times."""
    return (
        rm.ReadHttp(
            "statements",
            connection=store,
            params={"limit": 1, "registration": registration},
            loop="$.statements",
            columns={"timestamp": "timestamptz"},
        ).named("newest")
        >> rm.GroupBy(newest="coalesce(max(timestamp), to_timestamp(0))")
        >> rm.Derive(since="strftime(newest, '%Y-%m-%d %H:%M:%S')")
        >> rm.SetVariables("since")
    )


@rm.flow
def send_activity(
    database: str, store: rm.Connection, registration: str, site: str, since: str
) -> rm.Outputs:
    """Oldest first, so that whenever a run stops, the store has all that came before `since`."""
    students = rm.ReadDatabase(database, CONSENTING).named("students")
    accessed = students >> activity(database, "content_access") >> rm.Derive(verb="'accessed'")
    posted = students >> activity(database, "forum_posts") >> rm.Derive(verb="'posted'")
    return (
        accessed
        >> rm.Union(posted)
        >> rm.Sort("happened_at", "verb", "id")
        >> rm.BuildJson("statement", STATEMENT)
        >> rm.WriteHttp("statements", connection=store, body_from="statement", batch=50)
    )


def activity(database: str, table: str) -> rm.QueryDatabase:
    """A step that makes a row of each thing that a student has done in a course since `since`."""
    query = f"""
        select id, item, happened_at from {table}
        where course_id = $course_id and user_id = $user_id and happened_at >= $since
    """
    types = {"happened_at": "timestamp"}
    return rm.QueryDatabase(database, query, missing="drop", columns=types).named(table)


@rm.job
def activity_to_lrs(
    lrs: str,
    registration: str,
    lrs_authorization: rm.Secret,
    database: str = f"sqlite:///{SAMPLE / 'courses.db'}",
    site: str = "https://courses.example.edu",
) -> rm.Tasks:
    """Meant for an hourly cron line. It keeps no state: the store says where to carry on."""
    headers = {"Authorization": lrs_authorization, "X-Experience-API-Version": "1.0.3"}
    params = {"store": rm.Connection(url=lrs, options={"headers": headers})}
    return rm.tasks.Run(find_newest, params) >> rm.tasks.Run(send_activity, params)
