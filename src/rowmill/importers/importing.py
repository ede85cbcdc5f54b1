"""Write other tools' files as YAML, with a project file for their connections."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rowmill.files.project_search import FILE_NAME
from rowmill.files.yaml_job import flow_or_job
from rowmill.files.yaml_writing import Block, text_of
from rowmill.importers import environments, project_text
from rowmill.importers.kettle.library import Library as KettleLibrary
from rowmill.importers.marks import environment_name, written
from rowmill.importers.sources import Sources, is_talend
from rowmill.importers.talend import metadata
from rowmill.importers.talend.library import Library as TalendLibrary
from rowmill.importers.talend.repository import current, name_and_version
from rowmill.importers.translated import Missing, Translated
from rowmill.model import code, templates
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
    sources: Sources
    out: Path
    outputs: dict[Path, Path] = field(default_factory=dict)
    texts: dict[Path, str] = field(default_factory=dict)
    environment: set[str] = field(default_factory=set)
    """The variables that the imported files take from it."""
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.connections: dict[str, Mapping[str, Any]] = {}
        self.kettle, self.talend = (
            KettleLibrary(self._output, (), self.sources.folders, self.connections),
            TalendLibrary(self._output, (), self.sources.trees, self.connections),
        )
        self.talend.python.out = self.out
        for source in self.sources.files:  # So that no name depends on which file runs which.
            self._output(source)

    def _output(self, source: Path) -> Path:
        if (key := source.resolve()) not in self.outputs:
            place = self.out / (self.sources.relative(key) or f"{_ELSEWHERE}/{key.name}")
            numbered = (f"{place.stem}_{number}" for number in itertools.count(2))
            stems = itertools.chain(self._short_name(key), [place.stem], numbered)
            taken = {str(each).lower() for each in self.outputs.values()}
            self.outputs[key] = next(
                found
                for found in (place.with_name(f"{stem}.yaml") for stem in stems)
                if str(found).lower() not in taken and found.name != FILE_NAME
            )
        return self.outputs[key]

    def _short_name(self, source: Path) -> list[str]:
        """A Talend job's, without its version, unless it is an old one that another job runs."""
        if not is_talend(source):
            return []
        is_wanted = source in self.sources.files or self.talend.is_current(source)
        return [name_and_version(source)[0]] * is_wanted

    def translate(self) -> list[Outcome]:
        outcomes = []
        for key, source in self.sources.files.items():
            try:
                (self.talend if is_talend(source) else self.kettle).translate(source)
            except Exception as error:  # One odd file must not cost the report of the others.
                cause = error.cause if isinstance(error, CheckError) else describe(error)
                gap = Missing("", "", cause, "the file cannot be read")
                outcomes.append(self._outcome(key, None, [gap]))
        results = {key: file.result for key, file in self.kettle.files.items()}
        results |= {key: job.result for key, job in self.talend.files.items()}
        for result in results.values():
            _vouch_for(result)
        for key, result in results.items():
            self.texts[output := self._output(key)] = text_of(result.content)
            self._note_environment(result.content)
            outcomes.append(self._outcome(key, output, result.all_gaps()))
        self.texts |= self.talend.python.texts()
        self.warnings += [*self.talend.shared_secrets(), *self.talend.unkept_logs()]
        return sorted(outcomes, key=lambda each: str(each.source))

    def _outcome(self, source: Path, output: Path | None, gaps: list[Missing]) -> Outcome:
        told = [replace(each, reason=self.sources.told(each.reason)) for each in gaps]
        return Outcome(self.sources.shown(source), output, told)

    def _note_environment(self, content: Any) -> None:
        names = templates.placeholders(content)
        prefix = templates.ENVIRONMENT
        self.environment |= {each.removeprefix(prefix) for each in names if each.startswith(prefix)}

    def changed(self) -> list[str]:
        """The files that are there, and differ."""
        return [
            str(path)
            for path, text in self.texts.items()
            if path.exists() and path.read_bytes() != text.encode()
        ]

    def write(self, *, force: bool) -> None:
        """A file that someone may have edited is replaced only by force."""
        if (changed := self.changed()) and not force:
            raise ParamError(f"this would replace {listed(changed, 5)}; --force allows that")
        project = self.out / FILE_NAME
        for path, text in {**self.texts, project: self._project(project)}.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())

    def _project(self, path: Path) -> str:
        connections = {
            name: Block(written(dict(given)) or {"url": f"${{env.{environment_name(name)}_URL}}"})
            for name, given in self.connections.items()
        }
        top = {"params": Block(self.kettle.shared_values()), "connections": Block(connections)}
        for section, entries in self._definitions().items():
            top.setdefault(section, Block()).update(entries)
        wants = list(self._wants(is_fresh=not path.exists()))
        if path.exists():
            content, text = project_text.extended(path, top, wants)
        else:
            kettle = (file.result.content.get("params", {}) for file in self.kettle.files.values())
            content = project_text.fresh(top, wants, {name for each in kettle for name in each})
            text = text_of(content)
        self._note_environment(
            [content[part][name] for part in ("params", "connections") for name in top[part]]
        )
        self._note_environment([dict(values) for e in wants for values in e.environments.values()])
        return text

    def _definitions(self) -> dict[str, Block]:
        """Of what Talend's metadata describes, in the folders that were named."""
        found = metadata.Definitions(self.connections)
        for repository in dict.fromkeys(job.repository for job in self.talend.files.values()):
            for item in current(repository.items):
                if any(map(item.path.is_relative_to, self.sources.trees)):
                    found.add(item, repository)
        for path, reason in found.left_out.items():
            self.warnings.append(self.sources.told(f"no definition for {path}: {reason}"))
        return found.sections

    def _wants(self, *, is_fresh: bool) -> Iterator[environments.Wants]:
        for key, job in self.talend.files.items():
            contexts, output = job.contexts, self._output(key)
            yield environments.Wants(
                output.relative_to(self.out).as_posix(),
                written(contexts.values()),
                {name: written(contexts.values(name)) for name in contexts.all},
                [name for name, each in contexts.wanted().items() if each and each.is_shared],
                is_new=is_fresh or not output.exists(),
            )


def _vouch_for(result: Translated) -> None:
    """What would not load is not whole."""
    try:
        with code.unread():
            flow_or_job(result.document)
    except CheckError as error:
        step = error.step or error.task or ""
        result.gaps.append(Missing(step, "", error.cause, "its translation does not load"))
