"""``canvision-edge modbus``."""

from pathlib import Path

import click

from canvision_edge.cli._options import check_option, config_file


@click.command()
@config_file("bridge")
@check_option
def command(*, path: Path, check: bool) -> None:
    """Serve a station's verdicts to a PLC over Modbus TCP, and pass on its triggers."""
    import gc

    from canvision_edge.gate.config import ModbusConfig
    from canvision_edge.gate.modbus import ModbusBridge
    from canvision_edge.service.log import open_log
    from canvision_edge.service.settings import load_settings
    from canvision_edge.service.signals import stop_on_signals

    config = load_settings(path, ModbusConfig)
    if check:
        config.subscriber().close()
        click.echo(config.model_dump_json(indent=2))
        return
    with open_log(config.log_level) as log:
        bridge = ModbusBridge(config, log)
        gc.freeze()
        with stop_on_signals(bridge.stop):
            bridge.run()
