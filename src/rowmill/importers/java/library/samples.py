"""Random values: the routine TalendDataGenerator, UUID and Random."""

from rowmill.importers.java.forms import forms
from rowmill.importers.java.values import BOOLEAN, DOUBLE, INT, STRING, Kind, Type

_SAMPLES = {
    "FirstName": "first name",
    "LastName": "last name",
    "UsStreet": "street",
    "UsCity": "city",
    "UsState": "state",
    "UsStateId": "state code",
}

forms(
    STRING,
    {
        f"TalendDataGenerator.get{name}()": f"talend_sample('{kind}')"
        for name, kind in _SAMPLES.items()
    },
)
forms(Type(Kind.UUID), {"UUID.randomUUID()": "uuid()::text"})
forms(
    Type(Kind.RANDOM),
    {"Random.new()": "''", "SecureRandom.new()": "''", "ThreadLocalRandom.current()": "''"},
)
forms(
    INT,
    {
        "Random#nextInt()": "talend_random(-2147483648, 2147483647)",
        "Random#nextInt(int)": "talend_random(0, {1} - 1)",
        "Random#nextInt(int, int)": "talend_random({1}, {2} - 1)",
    },
)
forms(DOUBLE, {"Random#nextDouble()": "random()"})
forms(BOOLEAN, {"Random#nextBoolean()": "random() < 0.5"})
