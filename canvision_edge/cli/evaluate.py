"""``canvision-edge evaluate``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from canvision_edge.cli._rules import rule_options

if TYPE_CHECKING:
    from canvision_edge.core.rules import ViewRules
    from canvision_edge.learning.proof.judging import Choice


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@click.option("--model", required=True, type=click.Path(path_type=Path), help="The view's model.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="evaluation.html",
    help="The report, if not evaluation.html. The JSON goes beside it.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the JSON in place of the summary.")
@click.option(
    "--split",
    type=click.Choice(["train", "val", "test", "all"]),
    help="By default test, or else val, or else all.",
)
@click.option("--unseen-only", is_flag=True, help="Leave out photos that the model was trained on.")
@click.option("--rate", "cans_per_minute", metavar="N", help="Cans a minute, if not 300.")
@click.option("--shift-hours", metavar="N", help="The length of a shift, if not 8.")
@click.option(
    "--defective-share", metavar="SHARE", help="Of the cans on the line, like 0.1% (the default)."
)
@rule_options
def command(
    data: Path,
    *,
    model: Path,
    out: Path,
    as_json: bool,
    split: "Choice | None",
    unseen_only: bool,
    rules: "ViewRules",
    **assumed: str | None,
) -> None:
    """Test a model on labelled photos, and write a report as HTML and JSON.

    The exit status is 0 if the report is written, whatever it says.
    """
    from canvision_edge.cli._checked import checked
    from canvision_edge.cli._progress import show_progress
    from canvision_edge.learning.proof.line import Line
    from canvision_edge.learning.proof.report import try_model
    from canvision_edge.learning.proof.saving import as_json as to_json
    from canvision_edge.learning.proof.saving import report_files
    from canvision_edge.learning.proof.summary import summarise
    from canvision_edge.vision.model import load_model
    from canvision_edge.vision.threads import use_one_thread

    given = {name: value for name, value in assumed.items() if value is not None}
    for option in click.get_current_context().command.params:
        if option.name in given:
            checked(option.opts[0], given[option.name], Line, field=option.name)
    line = Line.model_validate(given)
    use_one_thread()
    loaded = load_model(model)
    report_files(out)  # fails now, and not after the work
    with show_progress() as progress:
        report = try_model(
            loaded, data, rules, line, split=split, unseen_only=unseen_only, progress=progress
        )
    page, record = report.save(out)
    click.echo(to_json(report) if as_json else click.format_filename(summarise(report)))
    notes = [
        *(f"Not scored: {note}" for note in report.left_out),
        *(f"Warning: {warning}" for warning in report.warnings),
        f"Saved the report as {page} and {record}",
    ]
    click.echo(click.format_filename("\n".join(notes)), err=True)
