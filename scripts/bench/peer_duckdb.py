"""The jobs in DuckDB: peer_duckdb.py OUTPUT JOB ARGUMENT...

Words are split on space and tab only, and sums are floating-point. Both favour the peer.
"""

import sys
import time
from pathlib import Path

import duckdb

RAW = "header=false, auto_detect=false, quote='', escape=''"
# Indentation would split into many empty words.
SPLIT = "string_split(ltrim(replace(line, chr(9), ' ')), ' ')"


def lines(source: str) -> str:
    if Path(source).is_dir():
        # Whole files are read much faster than thousands of CSV scans are set up.
        return f"(select replace(content, chr(10), ' ') line from read_text('{source}/*/*'))"
    options = f"{RAW}, delim='\x01', strict_mode=false, new_line='\\n'"
    return f"read_csv('{source}', columns={{line: varchar}}, {options})"


def words(source: str) -> str:
    return f"(from (select unnest({SPLIT}) word from {lines(source)}) where word <> '')"


def counts(source: str) -> str:
    return f"(select word, count(*) n from {words(source)} group by 1)"


def recount(source: str, word: str) -> str:
    """Counts first, so that `word` is worked out once for each distinct word."""
    return f"select w, sum(n) from (select {word} w, n from {counts(source)}) group by 1 order by 1"


def wc(source: str) -> str:
    return f"from {counts(source)} order by word"


def wc_lowercase(source: str) -> str:
    return recount(source, "lower(word)")


def wc_letters(source: str) -> str:
    return recount(source, r"unnest(regexp_extract_all(word, '[\pL\pM]+'))")


def wc_json(source: str) -> str:
    return f"select to_json(word), n from {counts(source)} order by word"


def wc_bigrams(source: str) -> str:
    split = f"list_filter({SPLIT}, lambda w: w <> '')"
    lists = f"select {split} l from {lines(source)}"
    pairs = f"select unnest(l[:-2]) || ' ' || unnest(l[2:]) pair from ({lists})"
    return f"select pair, count(*) from ({pairs}) group by 1 order by 1"


def length(source: str) -> str:
    return f"select length(word), count(*) from {words(source)} group by 1 order by 1"


def grep(source: str, regex: str) -> str:
    found = f"select unnest(regexp_extract_all(line, '{regex}')) found from {lines(source)}"
    return f"select found, count(*) from ({found}) group by 1 order by 2 desc, 1"


def documents(source: str) -> str:
    fields = "json->>0 id, string_split(json->>1, ' ') words"
    return f"(select {fields} from read_ndjson_objects('{source}'))"


def index(source: str) -> str:
    pairs = f"select id, unnest(list_distinct(words)) word from {documents(source)}"
    return f"select word, to_json(list_sort(list(id))) from ({pairs}) group by 1 order by 1"


def tfidf(source: str) -> str:
    return f"""
        with documents as materialized {documents(source)},
        terms as materialized (
            select word, id, count(*) / size tf
            from (select id, len(words) size, unnest(words) word from documents)
            group by word, id, size),
        rarity as (
            select word, ln((select count(*) from documents) / count(*)) idf from terms group by 1)
        select word, id, tf * idf from terms join rarity using (word) order by 1, 2"""


def group(source: str, key: str) -> str:
    figures = "count(*), sum(temp), min(temp), max(temp)"
    return f"select {key}, {figures} from '{source}' group by 1 order by 1"


def group_median(source: str) -> str:
    return f"select station, median(temp) from '{source}' group by 1 order by 1"


def group_distinct(source: str) -> str:
    return f"select station, count(distinct usr) from '{source}' group by 1 order by 1"


def group_log(source: str, regex: str) -> str:
    found = f"select regexp_extract(line, '{regex}', ['path', 'size']) m from {lines(source)}"
    return f"select m.path, count(*), sum(m.size::bigint) from ({found}) group by 1 order by 1"


def median(source: str) -> str:
    return f"select median(temp) from '{source}'"


def max_temperature(source: str) -> str:
    rows = f"read_csv('{source}', columns={{day: varchar, t: double}}, delim=' ', {RAW})"
    return f"select day[:4], max(t) from {rows} group by 1 order by 1"


def entries(source: str) -> str:
    """Reads JSON arrays as CSV too, which is faster than parsing them."""
    is_csv = source.endswith(".csv")
    kind, value = ("bigint", "v") if is_csv else ("varchar", "rtrim(v, ']')::bigint")
    columns = f"{{name: varchar, i: integer, j: integer, v: {kind}}}"
    return f"(select name, i, j, {value} v from read_csv('{source}', columns={columns}, {RAW}))"


def matrix(source: str) -> str:
    return f"select i, j, sum(v) from {entries(source)} group by 1, 2 order by 1, 2"


def matmul(source: str) -> str:
    return f"""
        with entries as materialized {entries(source)}
        select a.i, b.j, sum(a.v * b.v) from entries a join entries b on a.j = b.i
        where a.name = '["a"' and b.name = '["b"' group by 1, 2 order by 1, 2"""


def top(source: str, count: str) -> str:
    table = f"read_csv('{source}', columns={{name: varchar, n: bigint}}, delim='\t', {RAW})"
    return f"from {table} order by n desc, name" + ("" if count == "all" else f" limit {count}")


def join(left: str, right: str) -> str:
    a, b = (f"read_csv('{side}', all_varchar=true)" for side in (left, right))
    return f"from {a} a join {b} b using (id) order by all"


if __name__ == "__main__":
    output, job, *arguments = sys.argv[1:]
    connection = duckdb.connect()
    connection.execute("set enable_progress_bar = false")
    start = time.perf_counter()
    query = globals()[job](*arguments)
    connection.execute(f"copy ({query}) to '{output}' (delimiter '\t', header false, quote '')")
    print(f"seconds: {time.perf_counter() - start}", file=sys.stderr)
