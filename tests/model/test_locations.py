import copy
import pickle
from pathlib import Path

import pytest

import rowmill as rm
from rowmill.model.locations import is_remote, location, shown


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (location("s3://lake/in") / "a.csv", "s3://lake/in/a.csv"),
        (location(Path("s3://lake/in") / "a.csv"), "s3://lake/in/a.csv"),
        (location("S3://lake/in/"), "s3://lake/in"),
        (location("s3://lake/in/a.csv").parent, "s3://lake/in"),
        (location("s3://lake/a.csv").with_suffix(".json"), "s3://lake/a.json"),
        (location("sftp://host/a.csv").resolve().absolute(), "sftp://host/a.csv"),
        (Path("/project") / location("sftp://host/~/a.csv"), "sftp://host/~/a.csv"),
        (copy.deepcopy(location("s3://lake/a")), "s3://lake/a"),
        (pickle.loads(pickle.dumps(location("s3://lake/a"))), "s3://lake/a"),
    ],
    ids=str,
)
def test_a_url_stays_one_through_what_is_done_to_paths(path, expected):
    assert f"{path}" == expected


@pytest.mark.parametrize("path", ["s3", "s3/a.csv", "./s3://a", "sftp.csv", "C:/s3/a"])
def test_other_paths_are_on_this_machine(path):
    assert not is_remote(path)


@pytest.mark.parametrize(
    "use", [open, Path.read_text, Path.exists, Path.mkdir, lambda path: path.glob("*")]
)
def test_python_does_not_take_a_url_for_a_local_folder(use):
    with pytest.raises(rm.CheckError, match="s3://lake/a is not on this machine"):
        use(location("s3://lake/a"))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("sftp://ann:secret@host/a", "sftp://ann@host/a"),
        ("sftp://ann:se@cr:et@host:22", "sftp://ann@host:22"),
        ("sftp://ann:se/cret@host/a", "sftp://ann@host/a"),
        ("sftp://ann@corp:secret@host/a", "sftp://ann@corp@host/a"),
        ("sftp://host:22/a@b.csv", "sftp://host:22/a@b.csv"),
        ("sftp://ann@host:22/a@b.csv", "sftp://ann@host:22/a@b.csv"),
        ("sftp://[::1]:22/a@b.csv", "sftp://[::1]:22/a@b.csv"),
        ("s3://lake/10:30@a.csv", "s3://lake/10:30@a.csv"),
    ],
)
def test_a_path_is_shown_without_its_password(path, expected):
    assert shown(path) == expected
