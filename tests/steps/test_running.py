import statistics
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from random import Random

import pyarrow as pa
import pytest
from support import column, rows, with_rejects

import rowmill as rm

MEASURES = {
    "n": ("count(*)", len, 1),
    "present": ("count(x) over last 3", lambda xs: len(there(xs)), 3),
    "total": ("sum(x)", lambda xs: sum(there(xs)), 1),
    "gains": (
        "sum(x) filter (where x > 0) over last 4",
        lambda xs: sum(x for x in there(xs) if x > 0),
        4,
    ),
    "least": ("min(x) over last 2", lambda xs: min(there(xs), default=None), 2),
    "most": ("max(x)", lambda xs: max(there(xs), default=None), 1),
    "middle": ("mean(x) over last 2", lambda xs: mean(there(xs)), 2),
    "spread": ("variance(x) over last 3", lambda xs: variance(there(xs)), 3),
}


def there(values):
    return [each for each in values if each is not None]


def mean(values):
    with localcontext(prec=60):
        return (
            (sum(values) / len(values)).quantize(Decimal("1e-6"), ROUND_HALF_UP) if values else None
        )


def variance(values):
    return pytest.approx(float(statistics.variance(values))) if len(values) > 1 else None


def one_at_a_time(given, window, key_window):
    held, newest, results = defaultdict(list), {}, []
    for row in given:
        key, day = row["key"], row["day"].toordinal()
        newest[key] = max(day, newest.get(key, day))
        if max(newest.values()) - day >= (window or 1e9) or newest[key] - day >= (
            key_window or 1e9
        ):
            continue
        result = dict(row)
        for end in ("_before", ""):
            held[key, day] += [] if end else [row["x"]]
            for name, (_, function, last) in MEASURES.items():
                result[name + end] = function([x for d in range(last) for x in held[key, day - d]])
        results.append(result)
    return results


@pytest.mark.parametrize("seed", range(16))
def test_totals_equal_those_of_one_row_at_a_time_in_any_batches(seed):
    rng = Random(seed)
    size = rng.choice([100, 10**13])
    given = [
        {
            "key": rng.choice(["a", "b", "", None]),
            "day": date(1969, 12, 25) + timedelta(number // 10 - rng.choice([0, 0, 0, 1, 3, 6])),
            "x": rng.choice([None, *[Decimal(rng.randint(-size, size)) / 100] * 5]),
        }
        for number in range(150)
    ]
    types = pa.schema({"key": pa.string(), "day": pa.date32(), "x": pa.decimal128(18, 2)})
    windows = {"window": rng.choice([None, 1, 5]), "key_window": rng.choice([None, 2])}
    texts = {name: text for name, (text, _, _) in MEASURES.items()}
    step = rm.Aggregate("key", texts, time="day", bucket="day", **windows)
    totals = rm.Table(pa.Table.from_pylist(given, types)) >> step
    expected = one_at_a_time(given, **windows)
    assert rows(totals, batch_rows=rng.choice([1, 7, 40, 1000])) == expected
    assert len(rows(totals.late, batch_rows=33)) == len(given) - len(expected)


def counts(times, **options):
    step = rm.Aggregate(time="at", n="count(*)", **options)
    return column(rm.Table(pa.table({"at": times})) >> step, "n")


@pytest.mark.parametrize(
    ("bucket", "last_of_one", "first_of_next"),
    [
        ("minute", "2024-03-05 10:15:59.999999", "2024-03-05 10:16"),
        ("hour", "1969-12-31 23:59:59", "1970-01-01 00:00"),
        ("day", "1960-02-28 23:59:59", "1960-02-29 00:00"),
        ("week", "2024-03-10 23:59:59", "2024-03-11 00:00"),
        ("month", "2023-12-31 23:59:59", "2024-01-01 00:00"),
    ],
)
def test_a_bucket_ends_where_the_calendar_says(bucket, last_of_one, first_of_next):
    end, start = map(datetime.fromisoformat, (last_of_one, first_of_next))
    second = timedelta(seconds=1)
    assert counts([end - second, end, start, start + second], bucket=bucket) == [1, 2, 1, 2]


def utc(*texts):
    return [datetime.fromisoformat(each).replace(tzinfo=UTC) for each in texts]


def test_days_and_hours_begin_as_in_the_zone():
    times = utc("2024-06-01 21:30", "2024-06-01 22:10", "2024-06-01 22:40")
    assert counts(times, bucket="day") == [1, 2, 3]
    assert counts(times, bucket="day", zone="Europe/Paris") == [1, 1, 2]
    assert counts(times, bucket="hour", zone="Asia/Kolkata") == [1, 2, 1]


def test_the_hour_that_comes_twice_is_two_buckets():
    times = utc("2024-10-27 00:30", "2024-10-27 01:30")
    assert counts(times, bucket="hour", zone="Europe/Paris") == [1, 1]


def test_a_row_with_no_time_or_a_far_future_one_is_rejected_and_makes_no_row_late():
    times = [datetime(2024, 1, 1), None, datetime(2999, 1, 1), datetime(2024, 1, 1)]
    step = rm.Aggregate(time="at", bucket="day", window=3, n="count(*)")
    kept, bad = with_rejects(rm.Table(pa.table({"at": times})) >> step)
    assert [row["n"] for row in kept] == [1, 2]
    assert [row["reason"] for row in bad] == [
        "the time, at, is null",
        "its time is further in the future than `ahead` allows",
    ]
    assert counts(times[2:3], bucket="day", window=3, ahead=None) == [1]


@pytest.mark.parametrize(
    ("year", "is_kept"), [(-5, False), (1900, True), (9500, True), (10_005, False)]
)
def test_only_times_in_the_years_1_to_9999_have_a_bucket(year, is_kept):
    moments = [int((each - 1970) * 365.25 * 86_400) * 10**6 for each in (2024, year)]
    rows = rm.Table(pa.table({"at": pa.array(moments, pa.timestamp("us"))}))
    days = rows >> rm.Aggregate(time="at", bucket="day", n="count(*)")
    assert len(rm.to_arrow(days.rejects)) == (not is_kept)


def test_sums_are_exact_beyond_64_bits_and_an_integer_that_outgrows_them_is_rejected():
    large = rm.Rows(x=["99999999999999999999.99"] * 2, columns={"x": "decimal(38,2)"})
    assert column(large >> rm.Aggregate(t="sum(x)"), "t")[1] == Decimal("199999999999999999999.98")
    kept, bad = with_rejects(rm.Rows(x=[2**62, 5]) >> rm.Aggregate(t="sum(x)"))
    assert (kept[0]["t"], bad[0]["reason"]) == (5, f"'{2**62}' is too large for sum(x)")
    kept, bad = with_rejects(rm.Generate(9224) >> rm.Aggregate(t="sum(1000000000000000)"))
    assert (len(kept), bad[0]["reason"]) == (9223, "t has outgrown an integer")


def test_extremes_take_text_and_floats_and_a_mean_of_integers_is_a_float():
    step = rm.Aggregate(a="min(name)", b="max(f)", c="mean(n)", d="stddev(n)")
    found = rows(rm.Rows(name=["m", "b"], f=[1.5, -2.0], n=[1, 2]) >> step, batch_rows=1)[1]
    assert [found[name] for name in "abcd"] == ["b", 1.5, 1.5, pytest.approx(0.5**0.5)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"t": "sum(f)"}, "totals must be exact, so cast the float to a decimal"),
        ({"t": "sum(n) / 2"}, "each column is one aggregate"),
        ({"t": "count(distinct n)"}, "no `distinct`"),
        ({"t": "summ(n)"}, "did you mean 'sum'"),
        ({"t": "sum(n) over last 2"}, "needs a `bucket`"),
        ({"n": "sum(n)"}, "two columns would be named 'n'"),
        ({"t": "sum(n)", "time": "n", "bucket": "day"}, "must be a date or a timestamp"),
        ({"t": "sum(n)", "time": "at", "bucket": "day", "zone": "UTC"}, "the time has no zone"),
        ({"t": "sum(n)", "bucket": "day", "zone": "Paris"}, "no time zone 'Paris'"),
    ],
)
def test_what_cannot_be_kept_exactly_fails_the_check(options, message):
    with pytest.raises(rm.CheckError, match=message):
        rm.check(rm.Rows(n=[1], f=[0.5], at=[datetime(2024, 1, 1)]) >> rm.Aggregate(**options))
