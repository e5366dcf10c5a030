"""`exactdp report`."""

import importlib
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from exactdp.cli.command import ModelCommand
from exactdp.cli.models import BUILT_IN, Model
from exactdp.cli.options import Keyword, help_text, keywords
from exactdp.cli.readers import INTEGER, Reader
from exactdp.support.files import check_writable
from exactdp.support.numbers import whole_number

if TYPE_CHECKING:
    from exactdp.report.findings import Findings


class _Report(ModelCommand):
    """A built-in name stands for its study here, which has options of its own."""

    def keywords_of(self, name: str) -> list[inspect.Parameter]:
        if name not in BUILT_IN:
            return super().keywords_of(name)
        return [parameter for parameter in keywords(_study(name)) if parameter.name != "seed"]

    def without_model(self, error: click.NoSuchOption, typed: str) -> str:
        commands = [
            f"  exactdp report {name} {typed}"
            for name in BUILT_IN
            if any(error.option_name in Keyword(p, {}).flags for p in self.keywords_of(name))
        ]
        if not commands:
            return super().without_model(error, typed)
        return f"{error.option_name} needs a study's name. Type\n" + "\nor\n".join(commands)


def _study(name: str) -> Callable[..., "Findings"]:
    module = importlib.import_module(f"exactdp.studies.{BUILT_IN[name]}")
    study: Callable[..., Findings] = module.study
    return study


def _formats(text: str) -> list[str]:
    from exactdp.report.files import check_formats

    formats = [part.strip().lower() for part in text.split(",")]
    check_formats(formats)
    return formats


@click.command(cls=_Report, short_help="Write a report as PDF, HTML and JSON.")
@click.argument("model", required=False)
@click.option("--out", type=Reader("DIR", Path), default="reports", help="The folder to write in.")
@click.option(
    "--format",
    "formats",
    type=Reader("LIST", _formats),
    default="pdf,html,json",
    help="The kinds of file to write.",
)
@click.option("--seed", type=INTEGER, help="Another seed for the simulations.")
def report(model: Model | None, out: Path, formats: list[str], seed: int | None) -> Iterator[str]:
    """Write a report on MODEL as PDF, HTML and JSON.

    dice-trading and shut-the-box each have a full study. With no MODEL, both are written.
    """
    from exactdp.report.files import write_report

    seeded = {} if seed is None else {"seed": whole_number(seed, "--seed", 0)}
    models = [model] if model else [Model(name) for name in BUILT_IN]
    for each in models:
        for kind in formats:
            check_writable(out / f"{each.stem}.{kind}")
    no_pdf = None
    for each in models:
        findings = _findings(each, seeded)
        written = write_report(findings, out, formats)
        no_pdf = no_pdf or written.no_pdf
        yield each.stem
        yield from (f"  {line}" for line in findings.headlines)
        yield from (f"  Wrote {path}" for path in written.paths)
    if no_pdf and set(formats) == {"pdf"}:
        raise click.ClickException(no_pdf)
    if no_pdf:
        click.echo(no_pdf, err=True)


def _findings(model: Model, seeded: dict[str, Any]) -> "Findings":
    if model.name in BUILT_IN:
        return _study(model.name)(**model.options, **seeded)
    from exactdp.report.any_model import study

    return study(
        model(),
        stem=model.stem,
        description=model.description,
        parameters=model.parameters,
        parameter_help={p.name: help_text(p.annotation) for p in keywords(model.function)},
        **seeded,
    )
