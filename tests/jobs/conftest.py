import pytest

import rowmill as rm


class Trail(list):
    """Makes tasks that note their names here as they run. Those named in `failing` then fail."""

    def __init__(self):
        self.failing, self.seen = set(), {}

    def task(self, name, **sets):
        def work(**variables):
            self.append(name)
            self.seen[name] = variables
            if name in self.failing:
                raise ValueError(f"{name} broke")
            return sets

        return rm.tasks.Call(work).named(name)

    def tasks(self, names):
        return map(self.task, names.split())

    def run(self, job, params=None, *, failing="", **options):
        """The names of the tasks that ran, and the error if the job failed."""
        self.clear()
        self.failing, self.error, self.summary = set(failing.split()), None, None
        try:
            self.summary = rm.run(job, params, **options)
        except (rm.RunError, rm.CheckError) as error:
            self.error = error
        return " ".join(self)


@pytest.fixture
def trail():
    return Trail()
