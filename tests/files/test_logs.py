import gzip
from datetime import datetime

import pytest

from liverank.blocks import LogRecord
from liverank.errors import InputError
from liverank.events import now_ms
from liverank.files import access_log
from liverank.files.inputs import Inputs, Options
from liverank.traffic.blocks import traffic_waves
from liverank.traffic.columns import Texts
from liverank.traffic.reading import TrafficReader

FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:120.0) Gecko/20100101 Firefox/120.0"
NOON_MS = 1_709_294_400_000  # 2024-03-01T12:00:00Z


def line(path="/", client="192.0.2.1", status=200, agent=FIREFOX, method="GET", time="01/Mar/2024:13:00:00 +0100"):
    return f'{client} - - [{time}] "{method} {path} HTTP/1.1" {status} 5 "-" "{agent}"\n'


class Service:
    """The reader of a traffic topic with one partition."""

    def __init__(self, write):
        self.write, self.reader = write, TrafficReader()

    def ingest(self, content, site="https://S.test/", **options):
        """The rows that count."""
        inputs, rows = Inputs([self.write(content)], Options(site=site, **options)), []
        for batch in inputs.links_and_traffic():
            for wave in traffic_waves(batch.rows, 1, batch.source, batch.origin):
                for columns in self.reader.read([LogRecord(self.reader.offset, 0, wave[0][1])]):
                    rows += zip(*map(values, columns), strict=True)
        self.account = inputs.accounts[0].partition(": ")[2]
        return rows


def values(column):
    return [column.values[code] for code in column.codes] if isinstance(column, Texts) else column.tolist()


@pytest.fixture
def service(write):
    return Service(write)


def test_only_views_of_pages_by_people_are_visits(service):
    skipped = [
        line("/a.CSS?v=2"),
        line(status=404),
        line(status=301),
        line(method="POST"),
        line(agent="Mozilla/5.0 (compatible; Googlebot/2.1)"),
        line(agent="curl/8.0"),
        line(time="01/Mar/2999:13:00:00 +0100"),
        line()[:-20] + "\n",
    ]
    phone = line("/a?img=b.png", "2001:DB8:0::1", 304, "Mozilla/5.0 (Linux; Android 9; CUBOT X19) Mobile")
    assert service.ingest("".join([skipped[-1][9:], line(), *skipped, phone])) == [
        (NOON_MS, "https://s.test/", "192.0.2.1", "192.0.2.1", "desktop"),
        (NOON_MS, "https://s.test/a?img=b.png", "2001:db8::1", "2001:db8::1", "mobile"),
    ]
    assert service.account.startswith("11 lines read, 2 visits kept; skipped ")
    assert "2 requests by bots" in service.account and "2 cut-off or unreadable lines" in service.account
    assert service.account.endswith("2 old visits will count only while the graph has no traffic 30 days newer")


@pytest.mark.parametrize(
    ("text", "page", "visitor", "ip"),
    [
        (line().partition(' "-"')[0], "https://s.test/", "192.0.2.1", "192.0.2.1"),
        (line()[:-1] + ' "198.51.100.9" 0.003', "https://s.test/", "192.0.2.1", "192.0.2.1"),
        ("Blog.test:443 " + line(), "https://blog.test/", "192.0.2.1", "192.0.2.1"),
        (line(client="dsl-7.isp.test"), "https://s.test/", "dsl-7.isp.test", ""),
        (line(client="fe80::1:22"), "https://s.test/", "fe80::1:22", "fe80::1:22"),
        (line(r"/caf\xC3\xA9/\"x\""), "https://s.test/caf%C3%A9/%22x%22", "192.0.2.1", "192.0.2.1"),
        (line("//far.test/a/../b"), "https://s.test//far.test/b", "192.0.2.1", "192.0.2.1"),
        (line(agent=FIREFOX + ' \\"é').encode("latin-1"), "https://s.test/", "192.0.2.1", "192.0.2.1"),
    ],
)
def test_forms_of_a_line(service, text, page, visitor, ip):
    assert [row[1:4] for row in service.ingest(text)] == [(page, visitor, ip)]


@pytest.mark.parametrize("site", [None, "s.test"])
def test_an_access_log_needs_its_site(service, site):
    with pytest.raises(InputError, match=r"--site.*https://example\.org"):
        service.ingest(line(), site=site)


@pytest.mark.parametrize("content", [line(), "query,count\na,2\n"])
def test_rank_refuses_logs(write, content):
    with pytest.raises(InputError, match=r"log, which has no links to rank"):
        list(Inputs([write(content)], Options()).links())


def test_a_log_counts_once_as_it_grows_and_when_it_is_compressed(service, monkeypatch):
    text = "".join(line(f"/{number % 7}") for number in range(100))  # equal lines are separate visits
    counted = []
    for size in (200, 1_000, 1_001, 7_777, len(text)):
        monkeypatch.setattr(access_log, "BATCH_CHARACTERS", size // 3)
        counted += service.ingest(text[:size])
    assert [row[1] for row in counted] == [f"https://s.test/{number % 7}" for number in range(100)]
    assert service.ingest(gzip.compress(text.replace("\n", "\r\n").encode())) == []
    assert len(service.ingest(text, site="https://other.test")) == 100


def test_logs_that_only_begin_alike_both_count(service):
    assert len(service.ingest(line() + line("/a") + line("/b"))) == 3
    assert len(service.ingest(line() + line("/c") + line("/d"))) == 2
    lists = "query\na\nb\nc\n", "query\na\nb\nd\n"
    assert [len(service.ingest(text)) for text in (*lists, *lists)] == [3, 3, 0, 0]


@pytest.mark.parametrize(
    ("text", "options", "searches"),
    [
        (
            "new york\npizza\nbest c# book\nc++\nwhy not\n",
            {},
            dict.fromkeys(["new york", "pizza", "best c# book", "c++", "why not"], 1),
        ),
        ("new york\n#metoo\nparis, tx\n", {"format": "queries"}, {"new york": 1, "#metoo": 1, "paris, tx": 1}),
        ("new york\t12\nNA\t1\n", {"format": "queries"}, {"new york": 12, "NA": 1}),
        ('Report\n\nSearch term,Searches\n"a, b","1,200"\n"c\nd",2\nTotal,1202\n', {}, {"a, b": 1200, "c\nd": 2}),
        (",Top queries,Clicks,Impressions,CTR,Position,\n0,a,1,9,11%,2.5,\n1,b,0,4,0%,8,\n", {}, {"a": 9, "b": 4}),
        ("count;query\n2;a\n0;none\n3;\n5;b\ncount;query\n4;total\n", {}, {"a": 2, "b": 5, "total": 4}),
        ('query\tcount\n"open\t1\nb\t2\nshut"\t3\ncut', {}, {'"open': 1, "b": 2, 'shut"': 3}),
    ],
)
def test_lists_of_queries_are_public_and_take_the_time_of_ingestion(service, text, options, searches):
    before = now_ms()
    rows = service.ingest(text, **options)
    assert {query: weight for _, query, _, weight, _ in rows} == searches
    assert all(time_ms >= before and public for time_ms, *_, public in rows)


def test_a_log_that_names_visitors_is_private_even_where_one_is_blank(service):
    text = "AnonID\tQuery\tQueryTime\n007\ta\t2024-03-01 12:00:00\n\tb\t1709294400\n"
    assert service.ingest(text) == [(NOON_MS, "a", "007", 1, False), (NOON_MS, "b", "", 1, False)]
    assert service.ingest("date,time,query,user\n2024/03/01,12:00,c,u\n") == [(NOON_MS, "c", "u", 1, False)]


def test_a_title_does_not_hide_the_visitors(service):
    text = "Search terms\n\nuser,query,time\nann,flu,2024-03-01 12:00\n"
    assert service.ingest(text) == [(NOON_MS, "flu", "ann", 1, False)]


@pytest.mark.parametrize(
    "times",
    [
        ("01/03/2024 12:00", "14/03/2024 9:00"),
        ("3/1/2024 12:00:00 PM", "3/14/2024 9:00:00 AM"),
        ("01.03.2024 12:00:00", "14.03.2024 09:00:00"),
        ("1 Mar 2024 12:00", "14 March 2024 09:00"),
    ],
)
def test_dates_as_spreadsheets_write_them(service, times):
    rows = service.ingest("query;time\na;{}\nb;{}\n".format(*times))
    assert [row[0] for row in rows] == [NOON_MS, NOON_MS + (13 * 24 - 3) * 3_600_000]


def test_the_usual_marks_of_a_missing_value_name_no_visitor(service):
    marks, names = ["-", "NULL", "\\N", "n/a", "(not set)", "None"], ["0", "nullah", "n", "李"]
    rows = service.ingest("query,user_id\n" + "".join(f"a,{visitor}\n" for visitor in marks + names))
    assert [row[2] for row in rows] == [""] * len(marks) + names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("query,patient_id\na,1\n", "'patient_id' may name people"),
        ("who,query\nann,a\n", "'who' may name people"),
        ("query,X-Forwarded-For\na,192.0.2.1\n", "may name people"),
        ("query,Nutzer\na,ann\n", "'Nutzer' may name people"),
        ("id,query\n17,a\n4,b\n", "'id' may name people"),
        (",query\nann,a\n", "column 1 may name people"),
        ("Queries\nann,flu\nbob,cough\n", "has several columns"),
        ("17\tflu\n4\tcough\n", "has several columns"),
        ("query,date\na,01/02/2024\nb,02/02/2024\n", "line 2: .*01/02/2024"),
        ("query,date\na,31/01/2024\nb,01/31/2024\n", "line 2: .*31/01/2024"),
        ("ann,flu\nbob,cough\n", "has several columns"),
        ("query,date\na,2024-01-02\nb,01/02/2024\n", "line 3: .*01/02/2024"),
        ("query,count\na,1\nb,-1\n", "line 3 has the weight '-1'"),
    ],
)
def test_doubtful_query_logs_are_refused(service, text, message):
    with pytest.raises(InputError, match=message):
        service.ingest(text, format="queries")


@pytest.mark.parametrize(
    "text",
    [
        "ann bob\nbob cat\ncat\ncat ann\n",
        "ann bob cat\nbob cat\ncat\n",
        "ann cites bob\nbob cites cat\ncat cites ann\n",
    ],
)
def test_a_faulty_edge_list_is_not_taken_for_queries(service, text):
    with pytest.raises(InputError, match=r"line \d"):
        service.ingest(text)


def test_the_real_access_log(service, public_data):
    text = (public_data / "formats/apache-access.log").read_bytes()
    visits = service.ingest(text)
    written = set()
    for words in map(str.split, text.decode(errors="replace").splitlines()):
        time = datetime.strptime(words[3] + words[4], "[%d/%b/%Y:%H:%M:%S%z]")
        written.add((time.timestamp() * 1000, words[0]))
    assert len(visits) == 1_691 and {(row[0], row[2]) for row in visits} <= written


def test_the_real_query_log(service, public_data):
    text = (public_data / "formats/bing-queries.tsv").read_text()
    rows = [row.split("\t") for row in text.splitlines()[1:]]
    assert [(row[1], row[3]) for row in service.ingest(text)] == [(row[1].strip(), int(row[4])) for row in rows]


@pytest.mark.parametrize("text", ["query\ntea\ngreen tea\n", "tea\t2\ngreen tea\t1\n"])
def test_code_fences_are_no_queries(write, text):
    batches = Inputs([write(f"```text\n{text}```\n")], Options(format="queries")).links_and_traffic()
    assert [query for batch in batches for query in batch.rows.query.values] == ["tea", "green tea"]
