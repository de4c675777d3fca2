import os
from unittest import TestCase

import pyourls3
import pyshorteners
import yourls

BASE, KEY = os.environ["BASE"], os.environ["KEY"]
raises = TestCase().assertRaises

client = yourls.YOURLSClient(f"{BASE}/yourls-api.php", signature=KEY)
link = client.shorten("https://example.com/a", keyword="first", title="First")
assert (link.shorturl, link.title, link.clicks) == ("https://sho.rt/first", "First", 0), link
assert client.expand("first") == client.expand(link.shorturl) == "https://example.com/a"
assert client.url_stats("seen").clicks == 1
top, totals = client.stats(filter="top", limit=1)
assert [it.shorturl for it in top] == ["https://sho.rt/seen"], top
assert totals == client.db_stats() == yourls.DBStats(total_clicks=1, total_links=2), totals
with raises(yourls.YOURLSKeywordExistsError):
    client.shorten("https://example.com/b", keyword="first")
with raises(yourls.YOURLSURLExistsError) as refusal:
    client.shorten("https://example.com/a")
assert refusal.exception.url.shorturl == link.shorturl
with raises(yourls.YOURLSHTTPError):
    client.expand("nothing")

client = pyourls3.Yourls(BASE, user="anyone", passwd=KEY)
assert client.shorten("https://example.com/c", "third")["shorturl"] == "https://sho.rt/third"
assert client.expand("third") == "https://example.com/c"
assert int(client.url_stats("seen")["clicks"]) == 1
assert int(client.stats()["total_links"]) == 3
with raises(pyourls3.exceptions.Pyourls3URLAlreadyExistsError):
    client.shorten("https://example.com/c")
with raises(pyourls3.exceptions.Pyourls3APIError):
    pyourls3.Yourls(BASE, key="not-a-key")

client = pyshorteners.Shortener(api_key=KEY, api_url=f"{BASE}/v4", timeout=60).bitly
assert client.expand(client.short("https://example.com/d")) == "https://example.com/d"
assert client.total_clicks("https://sho.rt/seen") == 1
