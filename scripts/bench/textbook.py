"""Word count as the Hadoop Streaming tutorials write it: textbook.py mapper|reducer."""

import sys
from itertools import groupby
from operator import itemgetter


def mapper() -> None:
    for line in sys.stdin:
        for word in line.split():
            print(f"{word}\t1")


def reducer() -> None:
    pairs = (line.rstrip("\n").split("\t", 1) for line in sys.stdin)
    for word, group in groupby(pairs, itemgetter(0)):
        print(f"{word}\t{sum(int(count) for _, count in group)}")


if __name__ == "__main__":
    {"mapper": mapper, "reducer": reducer}[sys.argv[1]]()
