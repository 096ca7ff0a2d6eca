"""Small configurations of the simulated rig, and the commands run in this process."""

from click.testing import CliRunner

from canvision_edge.cli import main

SIDE = """
[views.side]
model = "side.cvmodel"
camera = { type = "simulated_pi", id = "side", size = [256, 192] }
"""
TOP = SIDE.replace("side", "top")
EYE = 'type = "simulated_eye"'
SPEED_MM_S = 1000


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def write_rig(folder, views=TOP, *, trigger=EYE, speed=SPEED_MM_S, **simulation):
    simulation = {"cans": 3, "defective_share": 0, "pitch_mm": 200} | simulation
    path = folder / "rig.toml"
    path.write_text(f"""
        publish = "tcp://127.0.0.1:*"
        deadline_ms = 60000
        line = {{ belt_speed_mm_s = {speed}, can_diameter_mm = 76 }}
        trigger = {{ {trigger} }}
        simulation = {{ {", ".join(f"{key} = {value}" for key, value in simulation.items())} }}
        {views}
    """)
    return path
