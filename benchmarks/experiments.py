"""Repeat the experiments of the DLAN and GVCNN papers, at a short schedule.

    python benchmarks/experiments.py DATA/modelnet10 --out runs/experiments

Prints the tables of docs/experiments.md, and draws its plots into the `--out` folder. Finished
work is kept there, so the command can be stopped and run again.
"""

import argparse
from pathlib import Path

import experiments_dlan
import experiments_gvcnn
from laboratory import Laboratory

PAPERS = {"dlan": experiments_dlan.run, "gvcnn": experiments_gvcnn.run}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="class folders with train and test parts")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--paper", choices=PAPERS, help="repeat only this one's")
    parser.add_argument("--per-class", type=int, default=100, help="training models, at most")
    parser.add_argument("--length", type=float, default=1, help="times as many epochs")
    parser.add_argument("--up", default="+z", help="the models' up axis, or auto")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    lab = Laboratory.of(args.dataset, args.out, args.per_class, args.length, args.up, args.seed)
    for paper in [args.paper] if args.paper else PAPERS:
        PAPERS[paper](lab)


if __name__ == "__main__":
    main()
