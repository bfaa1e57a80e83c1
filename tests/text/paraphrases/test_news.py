import gzip
import json
from collections import Counter
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from linker_spark.errors import LinkerError
from linker_spark.text.paraphrases.dates import Dates
from linker_spark.text.paraphrases.news import find_news
from linker_spark.text.paraphrases.settings import NewsColumns

FIRST, SECOND = '"Prime" firm buys Whole Foods, at last', "Amazon acquires Whole Foods"
QUOTED = '"""Prime"" firm buys Whole Foods, at last"'
EXPECTED = [("2017-06-16", "7", FIRST), ("2017-06-16", "8", SECOND)]
TWEETED = "Fri Jun 16 13:02:11 +0000 2017"


def read(place, rejected=None, **columns):
    files = find_news([place], NewsColumns(**columns))
    texts = (text for file in files for text in file.texts(Counter() if rejected is None else rejected))
    return [(str(day), *text) for day, text in texts]


def saved(folder, name, content):
    file = folder / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
    return file


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


TWEETS = [{"id_str": id, "created_at": TWEETED, "full_text": text} for _, id, text in EXPECTED]
FILES = {
    "headed.tsv": f"Text\tID\tDate\n{FIRST}\t7\t2017-06-16\n{SECOND}\t8\t2017-06-16\n",
    "bare.tsv.gz": f"2017-06-16\t7\tDaily Post\t{FIRST}\ts1\n2017-06-16\t8\tWire\t{SECOND}\ts1\n",
    "excel.csv": "\ufeffNews;;\r\n;;\r\nid;Published At;headline\r\n"
    f"7;16.06.2017;{QUOTED}\r\n8;16.06.2017;{SECOND}\r\n",
    "excel.txt": f'"id"\t"date"\t"text"\n7\t6/16/17\t{QUOTED}\n\n8\t6/16/17\t{SECOND}\n',
    "foreign.csv": f"Nr,Wann,Was\n7,16 Jun 2017,{QUOTED}\n8,16 Jun 2017,{SECOND}\n",
    "2017_06_16": f"7\t{FIRST}\n8\t{SECOND}\n",
    "2017/06/16/news.txt": f"7\t{FIRST}\n8\t{SECOND}\n",
    "export-2020-01-01.tsv": f"{TWEETED}\t7\tann\t{FIRST}\n{TWEETED}\t8\tbob\t{SECOND}\n",
    "array.json": json.dumps(TWEETS, indent=1),
    "tweets.js": "window.YTD.tweets.part0 = " + json.dumps([{"tweet": tweet} for tweet in TWEETS], indent=1),
    "pages.jsonl": json_lines(
        {"data": [{"id": id, "created_at": day, "text": text} for day, id, text in EXPECTED]}
    ),
    "stream.jsonl": json_lines(
        {"delete": {"status": {"id": 1}}},
        {"id": 7, "created_at": TWEETED, "text": "RT @a: cut", "retweeted_status": {"text": FIRST}},
        {"id": 8, "created_at": TWEETED, "text": "cut", "extended_tweet": {"full_text": SECOND}},
        {"id": 9, "created_at": TWEETED, "text": "Amazon compra Whole Foods", "lang": "es"},
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_every_way_of_saving_gives_the_same_texts(tmp_path, name):
    assert read(saved(tmp_path, name, FILES[name])) == EXPECTED


def test_parquet_with_timestamps_or_a_folder_for_each_day(tmp_path):
    columns = {"id": [7, 8], "text": [FIRST, SECOND]}
    pq.write_table(
        pa.table(columns | {"at": [datetime(2017, 6, 16, 9, tzinfo=UTC)] * 2}), tmp_path / "a.parquet"
    )
    pq.write_to_dataset(pa.table(columns | {"day": [date(2017, 6, 16)] * 2}), tmp_path / "b", ["day"])
    assert read(tmp_path / "a.parquet") == read(tmp_path / "b") == EXPECTED


def test_a_days_bare_texts_keep_their_commas_and_get_ids_from_their_words(tmp_path):
    one = read(saved(tmp_path, "a/20170616.txt", f"{FIRST}\n\nShares, bonds fall\n"))
    other = read(saved(tmp_path, "b/16-06-2017.txt", f"Shares, bonds fall\n{FIRST}\n"))
    assert [(day, text) for day, _, text in one] == [
        ("2017-06-16", FIRST),
        ("2017-06-16", "Shares, bonds fall"),
    ]
    assert one == other[::-1]


def test_columns_by_name_or_number(tmp_path):
    table = saved(tmp_path, "a.csv", f"key,seen,title,lead\n8,2017-06-16,Other words,{SECOND}\n")
    nested = saved(tmp_path, "a.jsonl", json_lines({"key": 8, "seen": 1497618131, "news": {"lead": SECOND}}))
    assert read(table, date="SEEN", text="lead", id="key") == EXPECTED[1:]
    assert read(table, date=2, text=4, id=1) == EXPECTED[1:]
    assert read(nested, date="seen", text="news.lead", id="key") == EXPECTED[1:]


def test_of_an_archive_only_the_tweets_are_read(tmp_path):
    saved(tmp_path, "data/tweets.js", FILES["tweets.js"])
    saved(tmp_path, "data/direct-messages.js", json.dumps([{"date": TWEETED, "text": "private"}]))
    assert read(tmp_path) == EXPECTED


def test_rows_without_a_usable_text_are_counted(tmp_path):
    rejected = Counter()
    file = saved(tmp_path, "a.tsv", f"date\ttext\n2017-06-16\t\n2017-06-16\t{'long ' * 300}\n")
    assert read(file, rejected) == []
    assert rejected == {"no text": 1, "text of over 1000 characters": 1}


@pytest.mark.parametrize(
    ("name", "content", "columns", "message"),
    [
        (
            "a.tsv",
            "03/04/2014\tA buys B\n",
            {},
            "line 1: .*2014-03-04 or 2014-04-03.*--date-order dmy or mdy",
        ),
        ("03-04-2014.txt", "A buys B\n", {}, "could be .*--date-order"),
        ("a.tsv", "13/04/2014\tA buys B\n04/13/2014\tA buys C\n", {}, "some dates have the day first"),
        (
            "a.tsv",
            "date\ttext\n2014-03-04\tA buys B\nMarch 2014\tA buys C\n",
            {},
            "line 3: 'March 2014' is no date",
        ),
        ("a.tsv", "date\ttext\n\tA buys C\n", {}, "line 2: '' is no date"),
        ("a.txt", "A buys B\n", {}, "line 1: no date"),
        ("2014-03-04.csv", "A buys B\nA buys C\nA, B merge\n", {}, "line 3: expected 1 comma"),
        ("2014-03-04.tsv", "1\tA buys B\n2\tA buys C\n3\tA buys\tD\n", {}, "line 3: expected 2 tab"),
        ("a.csv", "date,text\n2014-03-04,A buys B\n2014-03-04,A, B merge\n", {}, "line 3: expected 2 comma"),
        ("a.tsv", "date\ttext\n2014-03-04\tA buys B\n", {"text": "body"}, "no column 'body'.*date, text"),
        ("a.tsv", "2014-03-04\t2014-03-05\tA buys B\n", {}, "columns 1 and 2 could each hold the date"),
        ("a.jsonl", '{"date": "2014-03-04", "words": "A buys B"}\n', {}, "line 1: no text among date, words"),
    ],
)
def test_faults_name_their_place_and_cause(tmp_path, name, content, columns, message):
    with pytest.raises(LinkerError, match=f"{name}.*{message}"):
        read(saved(tmp_path, name, content), **columns)


@pytest.mark.parametrize(
    "written",
    [
        *("2014-03-04", "2014/03/04", "20140304", "2014-03-04T10:00:00Z", "2014-03-03T23:30:00-05:00"),
        *("March 4, 2014", "4th March 2014", "04-Mar-14", "Tue, 04 Mar 2014 10:00:00 GMT"),
        *("Tue Mar 04 10:00:00 +0000 2014", "2014-03-04 10:00 EST", "1393927200", "1393927200000", "41702"),
    ],
)
def test_date_spellings(written):
    assert Dates(lambda: [written], None).day(written) == date(2014, 3, 4)


@pytest.mark.parametrize("written", ["03/04/2014", "3.4.14 10:00", "Thu 03-04-2014", "10:00 03/04/2014"])
def test_the_order_of_day_and_month_comes_from_other_rows_or_the_flag(written):
    assert Dates(lambda: [written, "25/04/2014"], None).day(written) == date(2014, 4, 3)
    assert Dates(lambda: [written, "04/25/2014"], None).day(written) == date(2014, 3, 4)
    assert Dates(lambda: [written], "dmy").day(written) == date(2014, 4, 3)
    with pytest.raises(LinkerError, match="--date-order"):
        Dates(lambda: [written], None).day(written)
