"""Run cans through the real station and bridges, on simulated belts, while things go wrong."""

import math
import multiprocessing
import statistics
import sys
import time
from collections import defaultdict

import click

from benchmarks.campaign.audit import Plan, Result, run_line
from benchmarks.campaign.ejector import SAFEGUARDS
from benchmarks.campaign.line import GATES


def report(results: dict[str, Result]) -> None:
    """Print the cans' fates, and a table of each fault's cost."""
    for gate, result in results.items():
        fates = "; ".join(f"{cans} {fate}" for fate, cans in sorted(result.fates.items()))
        print(f"{gate}: {result.fed} cans: {fates}")
    print("\nLongest recovery in seconds / mean good cans lost\n")
    print(f"| Fault | {' | '.join(results)} |\n|---|{'---|' * len(results)}")
    costs = defaultdict(lambda: defaultdict(list))
    for gate, result in results.items():
        for recovery in result.recoveries:
            costs[recovery.fault][gate].append(recovery)
    for fault, by_gate in sorted(costs.items()):
        cells = [
            f"{max(turn.seconds or math.inf for turn in turns):.1f} / "
            f"{statistics.mean(turn.lost for turn in turns):.0f}"
            if (turns := by_gate[gate])
            else ""
            for gate in results
        ]
        print(f"| {fault} | {' | '.join(cells)} |")


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--cans", type=click.IntRange(0, 10**7), default=100_000, help="For all lines.")
@click.option("--seed", default=0)
@click.option("--gate", "gates", type=click.Choice(GATES), multiple=True, default=GATES)
@click.option("--rate", type=click.IntRange(300, 12_000), default=6000, help="A minute, a line.")
@click.option("--rounds", type=click.IntRange(0, 100), default=3, help="Turns for each fault.")
@click.option("--longest-fault-s", type=click.FloatRange(0.1, 5), default=2.5)
@click.option("--fault", "only", multiple=True, help="Inject only this one. May be repeated.")
@click.option("--without", type=click.Choice(list(SAFEGUARDS)), help="Take out a safeguard.")
def main(cans: int, gates: tuple[str, ...], without: str | None, **options: object) -> None:
    """Exit with 1 if any can went wrong, or a line did not recover."""
    began_s = time.monotonic()
    share = math.ceil(cans / len(gates))
    plans = [Plan(gate, share, without=without or "", **options) for gate in gates]
    with multiprocessing.get_context("spawn").Pool(len(plans)) as pool:
        results = dict(zip(gates, pool.map(run_line, plans, chunksize=1), strict=True))
    report(results)
    violations = [f"{gate}: {text}" for gate in gates for text in results[gate].violations]
    print(
        f"\n{sum(result.fed for result in results.values())} cans, "
        f"{sum(len(result.recoveries) - 1 for result in results.values())} faults, "
        f"{time.monotonic() - began_s:.0f} s: {len(violations)} violations",
        *violations[:20],
        sep="\n",
    )
    sys.exit(bool(violations))


if __name__ == "__main__":
    main()
