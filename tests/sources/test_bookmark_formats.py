import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engram.base.errors import BadInput
from engram.sources.bookmarks import Bookmark, read_bookmarks

URL = "https://tides.example/chart?port=7&region=north&copy=2"
WHEN = datetime(2025, 3, 20, 8, 15, tzinfo=UTC)
UNIX = int(WHEN.timestamp())
POST = str((UNIX * 1000 - 1_288_834_974_657) << 22)
TAGS = ["sea", "boats"]


def read(text, zone=UTC):
    return read_bookmarks(text if isinstance(text, str) else json.dumps(text), zone)


def dated(*dates, zone=UTC):
    rows = "".join(f'https://a.example/{number},"{date}"\n' for number, date in enumerate(dates))
    return read("url,created\n" + rows, zone)


CHROME_LINK = {"type": "url", "name": "Tides", "url": URL, "date_added": f"{UNIX + 11_644_473_600}000000"}
FIREFOX_LINK = {
    "type": "text/x-moz-place",
    "title": "Tides",
    "uri": URL,
    "dateAdded": UNIX * 10**6,
    "tags": "sea,boats",
}
FIREFOX_FOLDER = {"type": "text/x-moz-place-container", "title": "Trips", "children": [FIREFOX_LINK]}
EXPORTS = {
    "netscape": (
        "<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><p>\n<DT><H3>Trips</H3>\n<DL><p>\n"
        f'<DT><A HREF="{URL}" ADD_DATE="{UNIX}" TAGS="sea,boats,toread">Tides</A>\n</DL><p>\n</DL>',
        {"folders": ["Trips"], "tags": TAGS},
    ),
    "pocket_html": (
        f"<html><h1>Unread</h1><ul>"
        f'<li><a href="{URL}" time_added="{UNIX}" tags="sea,boats">Tides</a></li></ul>',
        {"tags": TAGS},
    ),
    "chrome_json": (
        {"roots": {"other": {"name": "Trips", "children": [CHROME_LINK]}}},
        {"folders": ["Trips"]},
    ),
    "firefox_json": (
        {
            "type": "text/x-moz-place-container",
            "root": "menuFolder",
            "title": "menu",
            "children": [FIREFOX_FOLDER],
        },
        {"folders": ["Trips"], "tags": TAGS},
    ),
    "pocket_csv": (
        f"title,url,time_added,tags,status\nTides,{URL},{UNIX},sea|boats,unread\n",
        {"tags": TAGS},
    ),
    "raindrop_csv": (
        "id,title,note,excerpt,url,folder,tags,created,cover\n"
        f'1,Tides,"Low at\nnoon",,{URL},Trips/North,"sea, boats",2025-03-20T08:15:00.120Z,https://i.example/\n',
        {"text": "Low at\nnoon", "folders": ["Trips", "North"], "tags": TAGS},
    ),
    "instapaper_csv": (
        f'URL,Title,Selection,Folder,Timestamp,Tags\n{URL},Tides,,Unread,{UNIX},"[""sea"",""boats""]"\n',
        {"tags": TAGS},
    ),
    "pinboard_json": (
        [
            {
                "href": URL,
                "description": "Tides",
                "extended": "Low",
                "time": WHEN.isoformat(),
                "tags": "sea boats",
            }
        ],
        {"text": "Low", "tags": TAGS},
    ),
}


@pytest.mark.parametrize("format", EXPORTS)
def test_each_export_gives_its_bookmark(format):
    content, details = EXPORTS[format]
    found = read(content)
    assert (found.format, found.problems) == (format, [])
    assert found.items == [Bookmark(url=URL, title="Tides", at=WHEN, **details)]


def test_a_title_loses_the_zero_bytes_of_a_fixed_width_export():
    assert [each.title for each in read([{"url": URL, "title": "Tides\0\0"}]).items] == ["Tides"]


POSTS = {
    "x_archive_like": "window.YTD.like.part0 = "
    + json.dumps([{"like": {"tweetId": POST, "fullText": "Ebb &amp;\nflow"}}]),
    "bird_json": {
        "tweets": [
            {
                "id": POST,
                "text": "Ebb &\nflow",
                "author": {"username": "sea"},
                "createdAt": "Thu Mar 20 08:15:00 +0000 2025",
            }
        ],
        "nextCursor": "x",
    },
    "twitter_web_exporter_json": [
        {
            "id": POST,
            "created_at": "2025-03-20 15:15:00 +07:00",
            "full_text": "Ebb &amp;\nflow",
            "screen_name": "sea",
        }
    ],
    # As a spreadsheet saves it: the id is rounded, and only the address still has it.
    "twitter_web_exporter_csv": "id,created_at,full_text,url\n"
    f"1.90264E+18,03/20/2025 08:15,Ebb &amp;\\nflow,https://twitter.com/sea/status/{POST}\n",
}


@pytest.mark.parametrize("format", POSTS)
def test_each_x_export_gives_the_same_post(format):
    found = read(POSTS[format])
    assert found.format == format
    assert [(post.key, post.text, post.at) for post in found.items] == [(f"x:{POST}", "Ebb &\nflow", WHEN)]


def test_one_post_under_several_addresses_is_one_bookmark():
    urls = [f"https://x.com/sea/status/{POST}?s=20", f"https://mobile.twitter.com/i/web/status/{POST}"]
    assert [item.url for item in read("\n".join(urls)).items] == urls[:1]


def test_a_repeated_address_keeps_every_topic_and_the_first_date():
    found = read(f"url,folder,tags,created\n{URL},Trips,sea,2026-01-01\n{URL},Maps,boats,{UNIX}\n")
    assert [(item.topics, item.at) for item in found.items] == [(["Trips", "sea", "Maps", "boats"], WHEN)]


def test_netscape_notes_folders_and_things_that_are_not_bookmarks():
    found = read("""<DL><p>
        <DT><H3>Outer</H3><DD>About the folder
        <DL><p>
            <DT><H3>Inner</H3><DL><p>\
<DT><A HREF="https://a.example/" ADD_DATE="0">A &lt;b&gt; vector<T></A></DL><p>
            <HR><DT><A HREF="place:sort=8">Recent</A>
            <DT><a href='https://b.example/?x=1&amp;y=2'>B</a>
            <DD>See <a href="https://c.example/">this</a>[linkding-notes]and
            more[/linkding-notes]
            <DT><A HREF="javascript:if(a>b)go()">Bookmarklet</A>
        </DL><p></DL>""")
    assert found.items == [
        Bookmark(url="https://a.example/", title="A <b> vector<T>", folders=["Outer", "Inner"]),
        Bookmark(url="https://b.example/?x=1&y=2", title="B", text="See this\nand\nmore", folders=["Outer"]),
    ]
    assert found.problems == ["Line 9: its address is not an http or https one, so it was left out."]


@pytest.mark.parametrize(
    "text",
    [
        "TITLE;URL;Time Added\nTides;{url};{unix}\n",
        "My export\n\ntitle\turl\ttime_added\n\t\t\nTides\t{url}\t{unix}\n\n",
        'sep=;\n"title" ; "url" ; "time_added"\n"Tides" ; "{url}" ; "{unix}"\n',
        "```csv\ntitle,url,time_added\ntitle,url,time_added\nTides,{url},{unix}.0,,\n```",
    ],
)
def test_a_csv_as_people_save_it(text):
    found = read(text.format(url=URL, unix=UNIX))
    assert (found.items, found.problems) == ([Bookmark(url=URL, title="Tides", at=WHEN)], [])


def test_bad_rows_are_reported_with_their_line_and_the_rest_goes_in():
    found = read(
        "title,url,time_added\n"
        '"Two\nlines",https://a.example/,\n'
        "No address,,\n"
        '"Never closed,https://b.example/,\n'
        "One, comma too many,https://c.example/,1\n"
        '"Last",https://d.example/,soon\n'
    )
    assert [item.title for item in found.items] == ["Two lines", "Last"]
    assert [problem.partition(":")[0] for problem in found.problems] == [f"Line {n}" for n in (4, 5, 6, 7)]


@pytest.mark.parametrize(
    "date",
    [
        *(UNIX * 1000, f"{UNIX:,}", "20/03/2025 15:15", "3/20/25 3:15 PM", "20.03.2025 15:15:00"),
        *("March 20, 2025 at 3:15 pm", "2025年3月20日 15:15", "2025/03/20 10:15 GMT+2", "45736.635416667"),
    ],
)
def test_date_spellings_in_the_owners_zone(date):
    assert dated(date, zone=ZoneInfo("Asia/Jakarta")).items[0].at == WHEN


@pytest.mark.parametrize(
    ("date", "cause"),
    [
        ("01/02/2025", "the day or the month could be first"),
        ("1.74246E+09", "a spreadsheet has rounded"),
        ("March 2025", "lacks the day"),
        ("2025-03-20 08:15 CST", "time zone"),
        ("2025", "falls in the year 1970"),
    ],
)
def test_an_ambiguous_date_is_never_guessed(date, cause):
    found = dated(date)
    assert found.items[0].at is None
    assert found.problems[0].startswith("Line 2") and cause in found.problems[0]


def test_other_dates_of_the_file_settle_the_order_of_day_and_month():
    assert dated("01/02/2025", "25/02/2025").items[0].at.month == 2
    assert dated("01/02/2025", "02/25/2025").items[0].at.month == 1
    assert dated("01/02/2025", "02/25/2025", "25/02/2025").items[0].at is None


def test_a_plain_list_with_titles_and_headings():
    found = read(
        "To read\nhttps://a.example/x_(y)\n## Boats\n- [Knots [2]](https://b.example/)\n"
        "https://c.example/ | Sails\n2. Hulls: https://d.example/\nhtp:/oops\n"
    )
    assert [(item.url, item.title, item.folders) for item in found.items] == [
        ("https://a.example/x_(y)", "", []),
        ("https://b.example/", "Knots [2]", ["Boats"]),
        ("https://c.example/", "Sails", ["Boats"]),
        ("https://d.example/", "Hulls", ["Boats"]),
    ]
    assert found.problems == ["Line 7: it is not an address, so it was left out."]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "name,age\nAna,3\n",
        "Dear Ana, link, and more\nnothing here\n",
        '[{"role": "user", "content": "see https://a.example/"}]',
        '{"name": "package", "url": "https://a.example/"}',
        '<html><body><a href="https://a.example/">A page</a></body></html>',
        "# Tides\n\nSpring tides follow the full moon by two days [1].\n\n## Sources\n"
        + "".join(f"{n}. https://a.example/{n}\n" for n in range(1, 30)),
    ],
)
def test_other_files_are_not_bookmarks(text):
    assert read(text) is None


def test_a_cut_off_or_endlessly_nested_export_is_refused():
    with pytest.raises(BadInput, match="line 1"):
        read(json.dumps(EXPORTS["chrome_json"][0])[:-20])
    with pytest.raises(BadInput, match="never closed"):
        read("url,title\n" + 'a","b\n' * 5_000)
    with pytest.raises(BadInput, match="nested more than"):
        read("<!DOCTYPE NETSCAPE-Bookmark-file-1>" + "<DT><H3>x</H3><DL>" * 5_000)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from([*(content for content, _ in EXPORTS.values()), *POSTS.values()]), st.data())
def test_a_damaged_export_gives_web_addresses_or_a_clear_error(content, data):
    text = content if isinstance(content, str) else json.dumps(content)
    start = data.draw(st.integers(0, len(text)))
    damaged = text[:start] + data.draw(st.text(max_size=4)) + text[start + data.draw(st.integers(0, 9)) :]
    try:
        found = read(damaged)
    except BadInput:
        return
    assert found is None or all(item.url.lower().startswith("http") for item in found.items)


@pytest.mark.parametrize(
    "damaged",
    [
        '<A HREF="https://b.example/ ADD_DATE="1700000000">B</A>',
        '<A HREF="https://b.example/>B</A>',
        '<A HREF="https://b.example/" ADD_DA',
    ],
)
def test_a_damaged_link_is_reported_and_costs_no_other(damaged):
    links = ['<A HREF="https://a.example/">A</A>', damaged, '<A HREF="https://c.example/">C</A>']
    found = read_bookmarks("<!DOCTYPE NETSCAPE-Bookmark-file-1>" + "".join(f"\n<DT>{a}" for a in links), UTC)
    assert [each.title for each in found.items] == ["A", "C"]
    assert [problem[:7] for problem in found.problems] == ["Line 3:"]


def test_several_addresses_on_one_line_are_each_a_bookmark():
    found = read_bookmarks("https://a.example/, https://b.example/ https://c.example/", UTC)
    assert [each.url for each in found.items] == [f"https://{name}.example/" for name in "abc"]


def test_a_damaged_node_of_a_browsers_tree_is_reported():
    sound = [{"type": "url", "url": URL}, {"type": "folder"}, {"type": "text/x-moz-place-separator"}]
    damaged = [None, {"type": "ulr"}, {"type": "folder", "children": "lost"}]
    roots = {"bar": {"name": "Bar", "children": sound + damaged}, "sync_transaction_version": "1"}
    found = read_bookmarks(json.dumps({"roots": roots}), UTC)
    assert [each.url for each in found.items] == [URL]
    assert [problem.partition(":")[0] for problem in found.problems] == [
        f"Item {number} of the folder Bar" for number in (4, 5, 6)
    ]


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ("https://tide.example.org", "https://tide.example.org/", 1),
        ("https://tide.example.org?port=7", "HTTPS://Tide.Example.org:443/?port=7#", 1),
        ("https://tide.example.org/chart/", "https://tide.example.org/chart", 1),
        ("https://tide.example.org/café", "https://tide.example.org/caf%c3%a9", 1),
        ("https://tide.example.org/?port=7", "https://tide.example.org/?utm_source=mail&port=7", 1),
        ("https://tide.example.org/#/north", "https://tide.example.org/#/south", 2),
        ("https://tide.example.org/#/north", "https://tide.example.org/", 2),
        ("https://tide.example.org/Chart", "https://tide.example.org/chart", 2),
        ("https://tide.example.org/a%2Fb", "https://tide.example.org/a/b", 2),
        ("https://tide.example.org/?port=7", "https://tide.example.org/?port=8", 2),
        ("https://tide.example.org:8443/", "https://tide.example.org/", 2),
    ],
)
def test_two_spellings_of_one_address_are_one_bookmark(first, second, count):
    found = read_bookmarks(f"{first}\n{second}\n", UTC).items
    assert [each.url for each in found] == [first, second][:count]
