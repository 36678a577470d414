"""What is timed against what, and the targets.

Commands run in the folder of inputs. A command writes to OUT if it names it, else to stdout.
"""

import os
from dataclasses import dataclass, field
from shlex import quote

from compare import AVG, BYTES, KEYS, LISTS, NUMBERS, STATS, UNIQ, Check, printing


@dataclass(frozen=True)
class Row:
    id: str
    work: str
    ours: str
    peers: dict[str, str] = field(default_factory=dict)
    check: Check | None = BYTES
    # The least ratio of the best peer's time to ours.
    target: float | None = 2
    # The `--memory` given, in MiB, which sets a bound on the peak resident size.
    memory: int | None = None
    only_when_named: bool = False


def engines(job: str) -> dict[str, str]:
    return {
        "DuckDB": f"python -m peer_duckdb OUT {job}",
        "Polars": f"python -m peer_polars OUT {job}",
    }


def job(
    id: str, command: str, source: str, peer: str, check: Check | None = BYTES, target: float = 2
) -> Row:
    """`tabreduce COMMAND` against the function named `peer` in both engines."""
    name, _, argument = peer.partition(" ")
    ours = f"tabreduce {command} {source} -o OUT"
    peers = engines(f"{name} {source} {argument}".strip())
    return Row(id, f"`tabreduce {command}`", ours, peers, check, target if check else None)


def pipeline(
    name: str, arguments: str, peers: dict[str, str], check: Check, target: float | None = None
) -> Row:
    work = f"`{name}-mapper --combine | sort | {name}-reducer`"
    ours = f"{name}-mapper --combine {arguments} | sort | {name}-reducer"
    return Row(f"pipe-{name}", work, ours, peers, check, target)


def bounded(id: str, command: str, source: str, peer: str, check: Check) -> Row:
    work = f"tabreduce {command} --memory 32M"
    peers = engines(f"{peer} {source}")
    return Row(id, f"`{work}`", f"{work} {source} -o OUT", peers, check, target=None, memory=32)


def start_up(id: str, command: str, check: Check | None) -> Row:
    peers = {"`cat`": "cat line.txt"}
    return Row(id, f"`{command}`", f"{command} line.txt", peers, check, target=0.5)


def scaled(name: str, options: str, source: str, memory: int | None) -> Row:
    """Ten times the input, against ourselves on the input as it is."""
    work = f"tabreduce {name}{options}" + (f" --memory {memory}M" if memory else "")
    return Row(
        f"scale-{name}" + (f"-{memory}m" if memory else ""),
        f"`{work}`",
        f"{work} {source.replace('.', '10.')} -o OUT",
        {"a tenth of the input": f"{work} {source} -o OUT"},
        KEYS,
        target=1 / 12,
        memory=memory,
        only_when_named=True,
    )


FIGURES = "--count --sum temp --min temp --max temp"
BY_STATION = f"group --by station {FIGURES}"
REQUEST = quote(r'"[A-Z]+ (?P<path>[^ ]+) [^"]*" [0-9]+ (?P<size>[0-9]+)')
BY_PATH = f"group --regex {REQUEST} --by path --count --sum size"
ADVERB = quote("[a-z]+ly")

WC_ENGINES = engines("wc prose10.txt")
WC_LWM = {"`wc -lwm`": "env LC_ALL=C.UTF-8 wc -lwm prose10.txt"}
PYTHON_PAIR = "-mapper 'python -m textbook mapper' -reducer 'python -m textbook reducer'"

# Hadoop's local mode runs one task at a time unless told otherwise.
ALL_CORES = f"-D mapreduce.local.map.tasks.maximum={os.cpu_count()}"
# It also splits only by block size. The prose has 40 MB.
SPLIT_PER_CORE = f"-D fs.local.block.size={40_000_000 // (os.cpu_count() or 1)} {ALL_CORES}"
SPLITS = f"-D mapreduce.input.fileinputformat.split.minsize={128 << 20} {ALL_CORES}"
ON_HADOOP = f"tabreduce wc --hadoop prose10.txt --parts OUT {SPLITS}"
STREAMING = f"hadoop jar $STREAM {SPLITS} -input prose10.txt -output OUT"

ROWS = [
    job("wc-prose", "wc", "prose10.txt", "wc", target=5),
    job("wc-code", "wc", "code.txt", "wc", target=3),
    job("wc-german", "wc", "german.txt", "wc"),
    job("wc-russian", "wc", "russian.txt", "wc"),
    job("wc-chinese", "wc", "chinese.txt", "wc"),
    job("wc-files", "wc", "prose3-files", "wc"),
    job("wc-gzip", "wc", "prose3.txt.gz", "wc"),
    job("wc-1mb", "wc", "prose-1mb.txt", "wc"),
    job("wc-lowercase", "wc --lowercase", "prose3.txt", "wc_lowercase"),
    job("wc-letters", "wc --words letters", "prose3.txt", "wc_letters"),
    # Neither engine knows Unicode's word boundaries; runs of letters are the nearest.
    job("wc-unicode", "wc --words unicode", "prose3.txt", "wc_letters", check=None),
    job("wc-ngram", "wc --ngram 2", "prose3.txt", "wc_bigrams"),
    job("wc-json", "wc --json", "prose3.txt", "wc_json"),
    Row("library", "the library's `word_count`", "word_count prose10.txt -o OUT", WC_ENGINES),
    Row(
        "library-plain",
        "the library's `max_temperature`",
        "max_temperature weather.txt -o OUT",
        engines("max_temperature weather.txt"),
        NUMBERS,
        target=None,
    ),
    Row(
        "mapper",
        "`wc-mapper`",
        "wc-mapper prose.txt",
        {"Python": "python -m textbook mapper < prose.txt"},
        target=60,
    ),
    Row(
        "reducer",
        "`wc-reducer`",
        "wc-reducer pairs-sorted.tsv",
        {"`uniq -c`": "uniq -c pairs-sorted.tsv"},
        UNIQ,
    ),
    Row("stats", "`tabreduce stats`", "tabreduce stats prose10.txt -o OUT", WC_LWM, STATS, 20),
    Row("avg", "`tabreduce avg`", "tabreduce avg prose10.txt -o OUT", WC_LWM, AVG, 20),
    job("length", "length", "prose3.txt", "length"),
    job("index", "index", "documents.jsonl", "index", LISTS),
    Row(
        "index-duckdb",
        "`tabreduce index`",
        "tabreduce index documents.jsonl -o OUT",
        {"DuckDB": engines("index documents.jsonl")["DuckDB"]},
        LISTS,
        4,
    ),
    Row("index-query", "`index-query`", "index-query index.tsv water plant", target=None),
    job("matrix-jsonl", "matrix", "matrices.jsonl", "matrix"),
    job("matrix-csv", "matrix", "matrices.csv", "matrix"),
    job("top-10", "top -n 10", "scores.tsv", "top 10"),
    job("top-all", "top -n all", "scores.tsv", "top all"),
    job("group-10k", BY_STATION, "rows.csv", "group station", NUMBERS),
    job("group-2m", f"group --by usr {FIGURES}", "rows.csv", "group usr", NUMBERS),
    job("group-median", "group --by station --median temp", "rows-3m.csv", "group_median", NUMBERS),
    job("group-distinct", "group --by station --distinct usr", "rows-3m.csv", "group_distinct"),
    job("group-quoted", BY_STATION, "quoted.csv", "group station", NUMBERS),
    job("group-jsonl", BY_STATION, "rows.jsonl", "group station", NUMBERS),
    job("group-regex", BY_PATH, "access.log", f"group_log {REQUEST}"),
    job("join", "join --on id", "customers.csv orders.csv", "join"),
    job("matmul", "matmul", "factors.jsonl", "matmul"),
    job("tfidf", "tfidf", "documents.jsonl", "tfidf", NUMBERS),
    job("grep", f"grep {ADVERB}", "prose3.txt", f"grep {ADVERB}"),
    pipeline("wc", "prose10.txt", WC_ENGINES, BYTES, target=2.5),
    pipeline("stats", "prose10.txt", WC_LWM, STATS),
    pipeline("index", "documents.jsonl", engines("index documents.jsonl"), LISTS),
    pipeline(
        "group", f"--by station {FIGURES} rows.csv", engines("group rows.csv station"), NUMBERS
    ),
    bounded("memory-wc", "wc", "code.txt", "wc", BYTES),
    bounded("memory-index", "index", "documents.jsonl", "index", LISTS),
    bounded("memory-median", "group --median temp", "rows.csv", "median", NUMBERS),
    start_up("start-mapper", "wc-mapper", printing(b"a\t1\n", b"1\t1\n")),
    start_up("start-reducer", "wc-reducer", BYTES),
    start_up("start-wc", "tabreduce wc", printing(b"1\t1\n", b"a\t1\n")),
    start_up("start-group", "group-mapper --by 1 --count", None),
    Row(
        "stream-cat",
        "`tabreduce stream`, `cat` as both stages",
        "tabreduce stream -input pairs.tsv -output OUT -mapper cat -reducer cat",
        {"`sort`": "sort pairs.tsv"},
    ),
    Row(
        "stream-python",
        "`tabreduce stream`, the Python pair",
        f"tabreduce stream -input prose.txt -output OUT {PYTHON_PAIR}",
        {
            "Hadoop Streaming": f"hadoop jar $STREAM {SPLIT_PER_CORE} "
            f"-input prose.txt -output OUT {PYTHON_PAIR}"
        },
        target=3,
    ),
    Row(
        "hadoop-java",
        "`tabreduce wc --hadoop`",
        ON_HADOOP,
        {"Java WordCount": f"hadoop jar $EXAMPLES wordcount {SPLITS} prose10.txt OUT"},
        target=5,
    ),
    Row(
        "hadoop-floor",
        "`tabreduce wc --hadoop`",
        ON_HADOOP,
        {"`wc -l` as the mapper": f"{STREAMING} -mapper 'wc -l' -numReduceTasks 0"},
        check=None,
        target=None,
    ),
    Row(
        "hadoop-python",
        "`tabreduce wc --hadoop`",
        ON_HADOOP,
        {"the Python pair": f"{STREAMING} {PYTHON_PAIR}"},
        target=None,
        only_when_named=True,
    ),
    *(
        scaled(name, options, source, memory)
        for name, options, source in [
            ("wc", "", "code.txt"),
            ("group", f" --by usr {FIGURES}", "rows.csv"),
            ("index", "", "documents.jsonl"),
        ]
        for memory in (None, 128)
    ),
]
