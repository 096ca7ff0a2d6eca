"""Lets ``python -m canvision_edge`` stand for the ``canvision-edge`` command."""

from canvision_edge.cli import main

if __name__ == "__main__":
    main(prog_name="canvision-edge")
