"""``canvision-edge ejector``."""

from pathlib import Path

import click

from canvision_edge.cli._options import check_option, config_file


@click.command()
@config_file("bridge")
@check_option
def command(*, path: Path, check: bool) -> None:
    """Drive a reject gate from GPIO, and eject every can that has no pass.

    SIGUSR1 acknowledges a held belt.
    """
    import gc
    import signal
    from contextlib import closing

    from canvision_edge.devices.gpio import GpioInputs, GpioOutputs
    from canvision_edge.gate.config import EjectorConfig
    from canvision_edge.gate.ejector import Ejector
    from canvision_edge.service.log import open_log
    from canvision_edge.service.settings import load_settings
    from canvision_edge.service.signals import stop_on_signals

    config = load_settings(path, EjectorConfig)
    if check:
        config.subscriber().close()
        click.echo(config.model_dump_json(indent=2))
        return
    with (
        open_log(config.log_level) as log,
        closing(GpioInputs(config.inputs)) as inputs,
        closing(GpioOutputs(config.outputs)) as outputs,
    ):
        ejector = Ejector(config, inputs, outputs, log)
        gc.freeze()
        signal.signal(signal.SIGUSR1, lambda *_: ejector.acknowledge())
        with stop_on_signals(ejector.stop):
            ejector.run()
