"""Write other tools' files as YAML, with a project file for their connections."""

import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rowmill.files.loading import IMPORTED_SUFFIXES
from rowmill.files.project_search import FILE_NAME
from rowmill.files.yaml_job import flow_or_job
from rowmill.files.yaml_text import FORMAT_VERSION
from rowmill.files.yaml_writing import Block, text_of
from rowmill.importers.kettle.library import Library
from rowmill.importers.marks import environment_name, written
from rowmill.importers.translated import Missing, Translated
from rowmill.model import templates
from rowmill.model.errors import CheckError, ParamError, listed
from rowmill.model.functions import describe

_ELSEWHERE = "elsewhere"
"""The folder for a file that is not among those named, but that one of them runs."""


@dataclass(frozen=True)
class Outcome:
    source: Path
    output: Path | None
    """None if the source could not be read."""
    gaps: list[Missing]


@dataclass
class Import:
    paths: Sequence[Path]
    out: Path
    outputs: dict[Path, Path] = field(default_factory=dict)
    texts: dict[Path, str] = field(default_factory=dict)
    environment: set[str] = field(default_factory=set)
    """The variables that the imported files take from it."""

    def __post_init__(self) -> None:
        self.sources = list(dict.fromkeys(file for path in self.paths for file in _found(path)))
        folders = [(path if path.is_dir() else path.parent).resolve() for path in self.paths]
        self.base = Path(os.path.commonpath(folders))
        self.library = Library(self._output, roots=folders)
        for source in self.sources:  # So that no name depends on which file runs which.
            self._output(source)

    def _output(self, source: Path) -> Path:
        if (key := source.resolve()) not in self.outputs:
            is_within = key.is_relative_to(self.base)
            place = self.out / (
                key.relative_to(self.base) if is_within else f"{_ELSEWHERE}/{key.name}"
            )
            taken = {str(each).lower() for each in self.outputs.values()}
            found, number = place.with_suffix(".yaml"), 1
            while str(found).lower() in taken or found.name == FILE_NAME:
                number += 1
                found = place.with_name(f"{place.stem}_{number}.yaml")
            self.outputs[key] = found
        return self.outputs[key]

    def translate(self) -> list[Outcome]:
        unreadable = []
        for source in self.sources:
            try:
                self.library.translate(source)
            except Exception as error:  # One odd file must not cost the report of the others.
                cause = error.cause if isinstance(error, CheckError) else describe(error)
                gap = Missing("", "", cause, "the file cannot be read")
                unreadable.append(Outcome(source, None, [gap]))
        for file in self.library.files.values():
            _vouch_for(file.result)
        shown = {each.resolve(): each for each in self.sources}
        outcomes = []
        for key, file in self.library.files.items():
            self.texts[output := self._output(key)] = text_of(file.result.content)
            self._note_environment(file.result.content)
            outcomes.append(Outcome(shown.get(key, key), output, file.result.all_gaps()))
        return sorted([*outcomes, *unreadable], key=lambda each: str(each.source))

    def _note_environment(self, content: Any) -> None:
        names = templates.placeholders(content)
        prefix = templates.ENVIRONMENT
        self.environment |= {each.removeprefix(prefix) for each in names if each.startswith(prefix)}

    def write(self, *, force: bool) -> None:
        """A file that someone may have edited is replaced only by force."""
        changed = [
            str(path)
            for path, text in self.texts.items()
            if path.exists() and path.read_bytes() != text.encode()
        ]
        if changed and not force:
            raise ParamError(f"this would replace {listed(changed, 5)}; --force allows that")
        project = self.out / FILE_NAME
        for path, text in {**self.texts, project: self._project(project)}.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())

    def _project(self, path: Path) -> str:
        """What an existing project file says stays, with its comments."""
        from ruamel.yaml import YAML

        connections = {
            name: Block(written(dict(given)) or {"url": f"${{env.{environment_name(name)}_URL}}"})
            for name, given in self.library.connections.items()
        }
        added = {"params": Block(self.library.shared_values()), "connections": Block(connections)}
        fresh = text_of({"rowmill": FORMAT_VERSION, **{k: v for k, v in added.items() if v}})
        if not path.exists():
            self._note_environment(added)
            return fresh
        from rowmill.files.project_file import load_project

        load_project(path)  # Which says what is wrong with it.
        yaml, text = YAML(), io.StringIO()
        yaml.preserve_quotes, yaml.width = True, 1_000_000
        content, new = yaml.load(path.read_text("utf-8-sig")), yaml.load(fresh)
        for section in (each for each in added if each in new):
            content[section] = content.get(section) or {}
            for name, value in new[section].items():
                self._note_environment(content[section].setdefault(name, value))
        yaml.dump(content, text)
        return text.getvalue()


def _vouch_for(result: Translated) -> None:
    """What would not load is not whole."""
    try:
        flow_or_job(result.document)
    except CheckError as error:
        step = error.step or error.task or ""
        result.gaps.append(Missing(step, "", error.cause, "its translation does not load"))


def _found(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise ParamError(f"{path} does not exist")
    candidates = sorted(path.rglob("*")) if path.is_dir() else [path]
    files = [each for each in candidates if each.suffix.lower() in IMPORTED_SUFFIXES]
    # Macs leave such twins of every file on a shared drive or in an archive.
    files = [each for each in files if each.is_file() and not each.name.startswith("._")]
    if not files:
        raise ParamError(
            f"{path} {'has' if path.is_dir() else 'is'} no {listed(IMPORTED_SUFFIXES)} file"
        )
    return iter(files)
