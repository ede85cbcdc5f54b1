from pathlib import Path

import pytest
from kettle_files import grid, ktr
from kettle_jobs import HERE, entry, kjb

from rowmill.importers.kettle.library import Library


def found(files, library=None, **settings):
    """What the entry runs, or else why it is a gap."""
    for each in files.split():
        path, _, inner_name = each.partition("=")
        ktr(
            grid({"n": "Integer"}),
            path=f"repo/{path}",
            **{"info": {"name": inner_name}} if inner_name else {},
        )
    job = kjb(entry("TRANS", **settings), path="repo/jobs/job.kjb")
    result = (library or Library(roots=[Path("repo")])).translate(job).result
    task = result.content["job"][1].get("run")
    return (
        result.gaps[0].reason if result.gaps else task["file"] if isinstance(task, dict) else task
    )


@pytest.mark.parametrize(
    ("files", "directory", "file"),
    [
        ("jobs/a.ktr", "/", "a.ktr"),
        ("jobs/a.ktr x/a.ktr", HERE, "a.ktr"),
        ("jobs/sub/a.ktr x/a.ktr", "${Internal.Job.Repository.Directory}/sub", "sub/a.ktr"),
        ("jobs/a.ktr x/a.ktr y/a.ktr", "/public/x", "../x/a.ktr"),
        ("x/b.ktr=a", "/home/ann", "../x/b.ktr"),
        ("x/a.ktr y/a.ktr", "/z", "/z/a.ktr could be any of ../x/a.ktr, ../y/a.ktr"),
        ("x/b.ktr", "/x", "there is no file for /x/a.ktr"),
    ],
)
def test_a_name_in_a_repository_is_found_by_path_file_name_or_inner_name(files, directory, file):
    assert found(files, transname="a", directory=directory) == file


def test_without_a_root_the_folders_around_the_file_are_searched():
    assert found("x/a.ktr", Library(), transname="a", directory="/x") == "../x/a.ktr"


@pytest.mark.parametrize(
    ("name", "file"),
    [
        (f"{HERE}\\..\\x\\a.ktr", "../x/a.ktr"),
        (f"{HERE}/../x/a", "../x/a.ktr"),
        ("/home/ann/x/a.ktr", "there is no file for /home/ann/x/a.ktr"),
        ("${BASE}/x/a.ktr", "${BASE}/x/a.ktr"),
        (HERE + "/${NAME}.ktr", "${job_folder}/${NAME}.ktr"),
    ],
)
def test_a_file_name_with_variables_is_left_to_the_run(name, file):
    assert found("x/a.ktr", filename=name) == file


@pytest.mark.parametrize(
    ("files", "file"), [("x/a.ktr", "../x/a.yaml"), ("x/a.ktr old/x/a.ktr", "${BASE}/x/a.ktr")]
)
def test_an_import_links_the_one_file_that_a_variable_folder_could_hold(files, file):
    library = Library(lambda path: path.resolve().with_suffix(".yaml"), roots=[Path("repo")])
    assert found(files, library, filename="${BASE}/x/a.ktr") == file


@pytest.mark.parametrize(
    ("name", "imports", "file"),
    [
        ("C:\\Users\\ann\\a.ktr", False, "../x/a.ktr"),
        ("file:///D:/etl/x/a.ktr", True, "../x/a.yaml"),
        ("/home/ann/x/a.ktr", True, "../x/a.yaml"),
        ("/home/ann/y/a.ktr", True, "there is no file for /home/ann/y/a.ktr"),
    ],
)
def test_a_path_on_the_authors_machine_means_the_one_file_like_it(name, imports, file):
    output = (lambda path: path.resolve().with_suffix(".yaml")) if imports else None
    assert found("x/a.ktr", Library(output, roots=[Path("repo")]), filename=name) == file
