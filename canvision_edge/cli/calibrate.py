"""``canvision-edge calibrate``."""

from pathlib import Path

import click

from canvision_edge.cli._options import station_file


@click.command()
@station_file()
@click.option("--check", is_flag=True, help="Compare today's picture with the saved one.")
@click.option("--no-card", is_flag=True, help="Do without the card, and without a flat field.")
@click.option("--no-prompts", is_flag=True, help="Announce each step, pause, and carry on.")
@click.option(
    "--pause",
    type=click.IntRange(0, 3600),
    default=15,
    show_default=True,
    metavar="SECONDS",
    help="The pause of --no-prompts.",
)
@click.option(
    "--report",
    type=click.Path(path_type=Path, dir_okay=False),
    help="The HTML report, if not beside the calibration.",
)
def command(
    *, path: Path, check: bool, no_card: bool, no_prompts: bool, pause: int, report: Path | None
) -> None:
    """Set up the cameras and the light, and save what the daemon needs.

    With --check, nothing is changed, and the exit status is 1 if the picture has.
    """
    from canvision_edge.cli._operator import Terminal
    from canvision_edge.cli._rig import choose_hardware
    from canvision_edge.commissioning import calibrate, drift
    from canvision_edge.commissioning.report import save_report
    from canvision_edge.core.files import check_writable
    from canvision_edge.service.settings import load_settings
    from canvision_edge.station.config import RigConfig
    from canvision_edge.vision.threads import use_one_thread

    use_one_thread()
    config = load_settings(path, RigConfig)
    saved = config.calibration
    report = report or saved.parent / f"{saved.stem}-{'check' if check else 'report'}.html"
    for output in (report,) if check else (saved, report):
        check_writable(output)
    hardware = choose_hardware(config)
    operator = Terminal(hardware, pause if no_prompts else None)
    if check:
        sections = drift.check(hardware, operator)
    else:
        calibration, sections = calibrate.calibrate(hardware, operator, card=not no_card)
        calibration.save(saved)
    title = f"{'Calibration check' if check else 'Calibration'} of {config.station}"
    save_report(report, title + " (simulated)" * config.is_simulated, sections)
    for section in sections:
        click.echo("\n".join(["", section.view, *map(str, section.rows)]))
    click.echo(f"\nThe report is {click.format_filename(report)}")
    if not check:
        click.echo(f"Saved the calibration as {click.format_filename(saved)}")
    elif any(row.fix for section in sections for row in section.rows):
        raise click.ClickException("The picture has changed since it was calibrated.")
