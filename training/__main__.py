"""Rebuild the shipped weights, or fine-tune them on your own labelled frames."""

import argparse
import sys
import tempfile
import warnings
from pathlib import Path

from fixseg_ros.errors import InputError
from training import recipes


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    commands = parser.add_subparsers(dest="command", required=True)
    rebuild = commands.add_parser("rebuild", help="train from nothing; a stopped run goes on where it was")
    rebuild.add_argument("--data", type=Path, help="the real training data; without it, only the generated set is made")
    rebuild.add_argument("--work", type=Path, default=Path("out/training"), help="for examples (10 GB) and models")
    tune = commands.add_parser("fine-tune", help="adapt a set of weights to a case folder")
    tune.add_argument("cases", type=Path, help="a folder with cases.json")
    tune.add_argument("--out", type=Path, required=True, help="a new folder, for the weights setting")
    tune.add_argument("--start", default="default", help="default, generated, or a folder of weights")
    tune.add_argument("--steps", type=int, default=500)
    tune.add_argument("--complete", action="store_true", help="every object is labelled, so the rest is background")
    options = parser.parse_args()

    warnings.simplefilter("ignore", RuntimeWarning)  # generated rigs include poor ones on purpose
    try:
        if options.command == "rebuild":
            recipes.rebuild(options.data, options.work, options.seed)
            print(f"the weights are in {options.work / 'models'}")
        else:
            if options.steps < 1:
                raise InputError(f"--steps must be 1 or more, not {options.steps}")
            with tempfile.TemporaryDirectory() as work:
                how = options.steps, options.complete, options.seed
                recipes.fine_tune(options.cases, options.start, options.out, Path(work), *how)
            print(f"set weights to {options.out.resolve()}")
    except InputError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
