"""The `site` profile of an export, with pandas and igraph at their best: `screaming_frog.py EXPORT OUT`.

It does less than liverank: it trusts the file, leaves URLs as they are written, and expects no loop of redirects.
"""

import sys

import igraph
import numpy as np
import pandas as pd

rows = pd.read_csv(
    sys.argv[1], usecols=["Type", "Source", "Destination", "Follow"], engine="pyarrow", dtype_backend="pyarrow"
)
rows = rows[rows["Type"].isin(["Hyperlink", "HTTP Redirect", "HTML Canonical"])]
codes, urls = pd.factorize(pd.concat([rows["Source"], rows["Destination"]], ignore_index=True))
source, target = codes.reshape(2, -1)
is_link, follow = (rows["Type"] == "Hyperlink").to_numpy(bool), rows["Follow"].to_numpy(bool)
del rows

folded = np.arange(len(urls))
folded[source[~is_link]] = target[~is_link]
for _ in range(4):
    folded = folded[folded]
hosts, _ = pd.factorize(urls.str.extract(r"//(?P<host>[^/]*)", expand=False))
is_crawled = np.isin(hosts, np.unique(hosts[source[is_link]]))
source, target, follow = folded[source[is_link]], folded[target[is_link]], follow[is_link]
kept = (source != target) & is_crawled[target]

# Sorted, a followed copy of a link comes first.
links = np.sort((source[kept] << 32 | target[kept]) << 1 | ~follow[kept])
links = links[np.diff(links >> 1, prepend=-1) != 0]
ends, pages = pd.factorize(np.concatenate([links >> 33, links >> 1 & 2**32 - 1]))
ends = ends.reshape(2, -1)

# A nofollow link leads to one more vertex, which is then left out: it takes its share and passes none on.
ends[1, links & 1 == 1] = len(pages)
graph = igraph.Graph(len(pages) + 1, zip(*ends.tolist(), strict=True), directed=True)
rank = np.array(graph.pagerank()[:-1])
ranks = pd.DataFrame({"page": urls[pages], "rank": rank / rank.sum()})
ranks.sort_values("rank", ascending=False).to_csv(sys.argv[2], index=False)
