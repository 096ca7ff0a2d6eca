#!/usr/bin/env python3
"""Train and export a model. The same as ``canvision-edge train``, with the same options."""

import sys

from canvision_edge.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]], prog_name="canvision-edge")
