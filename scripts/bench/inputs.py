"""The inputs: real text from Debian and seeded tables, each made when first needed."""

import gzip
import json
import re
import tarfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from random import Random

import debian
from cache import INPUTS, once

MB = 1_000_000
# Every input also has a short form in a folder of each of these names.
SMALL = {"line": 1, "1mb": MB}

# The peers split on space and tab only, and the lowest control codes sort before a tab.
ODD_SPACE = re.compile(r"[^\S \t\n]|[\x00-\x08\ufeff]")

Maker = Callable[[Path], None]


def path(name: str) -> Path:
    return once(INPUTS / name, MAKERS[name])


def files(name: str) -> list[Path]:
    """The input itself, or the files in it if it is a folder."""
    root = path(name)
    return [file for file in (root, *root.rglob("*")) if file.is_file()]


def read(name: str) -> Iterator[str]:
    with path(name).open(encoding="utf-8") as file:
        yield from file


def written(text: Callable[[], Iterable[str]]) -> Maker:
    def make(target: Path) -> None:
        with target.open("w", encoding="utf-8") as file:
            file.writelines(text())

    return make


def repeated(name: str, times: int, header: bool = False) -> Maker:
    def make(target: Path) -> None:
        with path(name).open("rb") as source, target.open("wb") as file:
            file.write(source.readline() if header else b"")
            file.writelines([source.read()] * times)

    return make


def start_of(name: str, size: int) -> Maker:
    """Whole lines up to `size` bytes; at least one, and any header. Of a folder, whole files."""

    def make(target: Path) -> None:
        if path(name).is_dir():
            target.mkdir()
            texts = (file.read_text(encoding="utf-8") for file in sorted(files(name)[:1000]))
            for number, text in enumerate(up_to(size, texts)):
                (target / f"{number}.txt").write_text(text, encoding="utf-8")
            return
        with (gzip.open if name.endswith(".gz") else open)(path(name), "rb") as source:
            lines = source.readlines(size)
            lines += [source.readline()] if lines[-1].startswith(b"id,") else []
        data = b"".join(lines)
        target.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)

    return make


def clean(data: bytes) -> str:
    return ODD_SPACE.sub(" ", data.decode(errors="ignore")).removesuffix("\n") + "\n"


def up_to(size: int, texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield text
        size -= len(text.encode())
        if size <= 0:
            return


def pieces(name: str, length: int) -> Iterator[str]:
    lines = read(name)
    while piece := "".join(islice(lines, length)):
        yield piece


def prose() -> list[str]:
    dictionary = debian.package("dict-gcide") / "usr/share/dictd/gcide.dict.dz"
    return [clean(gzip.decompress(dictionary.read_bytes()))]


def code() -> Iterator[str]:
    archive = debian.package("linux-source-6.1") / "usr/src/linux-source-6.1.tar.xz"
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.isfile() and member.name.endswith(".c") and (file := tar.extractfile(member)):
                yield clean(file.read())


def language(tag: str) -> list[str]:
    """Manual pages and fortunes, repeated to 100 MB."""
    pages = (debian.package(f"manpages-{tag}") / "usr/share/man").rglob("*.gz")
    fortunes = (debian.package(f"fortunes-{tag}") / "usr/share/games/fortunes").rglob("*")
    texts = [
        clean(gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes())
        for file in sorted([*pages, *fortunes])
        if file.is_file() and not file.is_symlink() and file.suffix != ".dat"
    ]
    text = "".join(texts)
    return [text] * (100 * MB // len(text.encode()) + 1)


def small_files(folder: Path) -> None:
    for number, piece in enumerate(pieces("prose3.txt", 200)):
        file = folder / f"{number // 200:02}" / f"{number:05}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(piece, encoding="utf-8")


def gzipped(target: Path) -> None:
    target.write_bytes(gzip.compress(path("prose3.txt").read_bytes(), compresslevel=6, mtime=0))


def pairs() -> Iterator[str]:
    return (f"{word}\t1\n" for line in read("prose.txt") for word in line.split())


def documents(copies: int) -> Iterator[str]:
    texts = [" ".join(piece.split()) for piece in pieces("prose.txt", 40)]
    for number, text in enumerate(texts * copies):
        yield json.dumps([f"d{number}", text]) + "\n"


def index() -> Iterator[str]:
    postings = defaultdict(list)
    for document, text in sorted(map(json.loads, read("documents.jsonl"))):
        for word in set(text.split()):
            postings[word].append(document)
    return (f"{word}\t{json.dumps(postings[word])}\n" for word in sorted(postings))


def readings(count: int, template: str, header: str = "") -> Iterator[str]:
    """Temperatures from 10,000 stations and 2 million users."""
    random = Random(1).random
    yield header
    for number in range(count):
        yield template % (number, random() * 10_000, random() * 2_000_000, random() * 90 - 39.9)


def web_log() -> Iterator[str]:
    random = Random(2)
    agents = ["Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Firefox/128.0", "curl/8.5.0"]
    for second in range(1_000_000):
        host = f"192.0.2.{random.randrange(256)}"
        clock = f"{second // 3600 % 24:02}:{second // 60 % 60:02}:{second % 60:02}"
        when = f"{second // 86_400 + 1:02}/Mar/2024:{clock} +0000"
        request = f"GET /articles/{int(50_000 ** random.random())}.html HTTP/1.1"
        answer = f"{random.choice([200, 200, 200, 304, 404, 500])} {random.randrange(50_000)}"
        yield f'{host} - - [{when}] "{request}" {answer} "-" "{random.choice(agents)}"\n'


def matrices(names: str, side: int, entries: int, template: str) -> Iterator[str]:
    random = Random(3)
    for name in names:
        for cell in sorted(random.sample(range(side * side), entries)):
            yield template % (name, *divmod(cell, side), random.randrange(1, 100))


def scores() -> Iterator[str]:
    random = Random(4)
    for _ in range(6_000_000):
        yield f"page-{random.getrandbits(32):08x}\t{int(100 * random.paretovariate(1))}\n"


def customers() -> Iterator[str]:
    random = Random(5)
    yield "id,name,city\n"
    for number in random.sample(range(1_100_000), 1_000_000):
        yield f"{number},name_{random.getrandbits(40):010x},city_{random.randrange(5000)}\n"


def orders() -> Iterator[str]:
    random = Random(6)
    yield "id,item,price\n"
    for _ in range(3_000_000):
        item = f"item_{random.randrange(100_000):05}"
        yield f"{random.randrange(1_100_000)},{item},{random.random() * 500:.2f}\n"


def weather() -> Iterator[str]:
    random = Random(7)
    for _ in range(7_000_000):
        date = f"{random.randrange(1900, 2025)}-{random.randrange(1, 13):02}-01"
        yield f"{date} {random.gauss(10, 9):.1f}\n"


HEADER = "id,station,usr,temp\n"
CSV_ROW = "%d,station_%d,u%d,%.1f\n"
QUOTED_ROW = '%d,"Station %d, North","the ""u%d"" account",%.1f\n'
JSON_ROW = '{"id":%d,"station":"station_%d","usr":"u%d","temp":%.1f}\n'
JSON_ENTRY = '["%s", %d, %d, %d]\n'

MAKERS: dict[str, Maker] = {
    "line.txt": written(lambda: ["a\t1\n"]),
    "prose.txt": written(prose),
    "prose-1mb.txt": written(lambda: up_to(MB, read("prose.txt"))),
    "prose3.txt": repeated("prose.txt", 3),
    "prose3.txt.gz": gzipped,
    "prose3-files": small_files,
    "prose10.txt": repeated("prose.txt", 10),
    "code.txt": written(lambda: up_to(400 * MB, code())),
    "code10.txt": repeated("code.txt", 10),
    "german.txt": written(lambda: language("de")),
    "russian.txt": written(lambda: language("ru")),
    "chinese.txt": written(lambda: language("zh")),
    "pairs.tsv": written(pairs),
    "pairs-sorted.tsv": written(lambda: sorted(pairs())),
    "documents.jsonl": written(lambda: documents(3)),
    "documents10.jsonl": written(lambda: documents(30)),
    "index.tsv": written(index),
    "rows.csv": written(lambda: readings(12_000_000, CSV_ROW, HEADER)),
    "rows10.csv": repeated("rows.csv", 10, header=True),
    "rows-3m.csv": written(lambda: readings(3_000_000, CSV_ROW, HEADER)),
    "quoted.csv": written(lambda: readings(2_000_000, QUOTED_ROW, HEADER)),
    "rows.jsonl": written(lambda: readings(2_000_000, JSON_ROW)),
    "access.log": written(web_log),
    "matrices.jsonl": written(lambda: matrices("abcd", 2000, 2_000_000, JSON_ENTRY)),
    "matrices.csv": written(lambda: matrices("abcd", 2000, 2_000_000, "%s,%d,%d,%d\n")),
    "factors.jsonl": written(lambda: matrices("ab", 1_000_000, 2_000_000, JSON_ENTRY)),
    "scores.tsv": written(scores),
    "customers.csv": written(customers),
    "orders.csv": written(orders),
    "weather.txt": written(weather),
}
MAKERS |= {f"{size}/{name}": start_of(name, SMALL[size]) for size in SMALL for name in MAKERS}
