"""From a file of links to a file of ranks, best first: `rank_file.py LIBRARY LINKS OUT`.

These do less than liverank, since they trust the file and leave URLs as they are written.
"""

import sys

DAMPING = 0.85
LAST_STEP = 1e-6 * (1 - DAMPING) / DAMPING  # a step that moves the ranks by this much leaves them within 1e-6


def with_networkit(source, target, pages):
    import networkit as nk

    graph = nk.GraphFromCoo((source.astype("u8"), target.astype("u8")), pages, directed=True)
    ranker = nk.centrality.PageRank(graph, DAMPING, LAST_STEP, False, nk.centrality.SinkHandling.DistributeSinks)
    ranker.norm = nk.centrality.Norm.L1_NORM
    return ranker.run().scores()


def with_igraph(source, target, pages):
    import igraph

    return igraph.Graph(pages, zip(source.tolist(), target.tolist(), strict=True), directed=True).pagerank()


def with_rustworkx(source, target, pages):
    import rustworkx

    graph = rustworkx.PyDiGraph()
    graph.extend_from_edge_list(list(zip(source.tolist(), target.tolist(), strict=True)))
    ranks = rustworkx.pagerank(graph, DAMPING, tol=LAST_STEP / pages, max_iter=1000)
    return [ranks[page] for page in range(pages)]


def with_scipy(source, target, pages):
    import numpy as np
    import scipy.sparse

    share = DAMPING / np.bincount(source, minlength=pages)[source]
    matrix, rank = scipy.sparse.csr_matrix((share, (target, source)), (pages, pages)), np.full(pages, 1 / pages)
    while True:
        before, rank = rank, matrix @ rank
        rank += (1 - rank.sum()) / pages
        if np.abs(rank - before).sum() <= LAST_STEP:
            return rank


def through_polars(solve, links, out):
    """Polars reads and numbers the names several times faster than these libraries' own readers."""
    import polars as pl

    schema = dict.fromkeys("st", pl.Categorical)
    rows = pl.scan_csv(links, separator="\t", has_header=False, quote_char=None, schema=schema)
    rows = rows.collect(engine="streaming")
    names = pl.concat([rows["s"].unique(), rows["t"].unique()]).unique()
    names = names[names.to_physical().arg_sort()].cast(pl.String)
    pairs = rows.select(pl.col("s").to_physical().cast(pl.UInt64) * 2**32 + pl.col("t").to_physical())
    pairs = pairs.to_series().sort().unique().to_numpy()
    ranks = solve((pairs >> 32).astype("i4"), pairs.astype("i4"), len(names))
    pl.DataFrame({"page": names, "rank": ranks}).sort("rank", descending=True).write_csv(out)


def through_networkx(links, out):
    import networkx as nx
    import pandas as pd

    rows = pd.read_csv(links, sep="\t", names=["source", "target"], dtype=str, keep_default_na=False, quoting=3)
    graph = nx.from_pandas_edgelist(rows, create_using=nx.DiGraph)
    ranks = pd.Series(nx.pagerank(graph, DAMPING, tol=LAST_STEP / len(graph), max_iter=1000), name="rank")
    ranks.sort_values(ascending=False).to_csv(out, index_label="page")


library, *files = sys.argv[1:]
if library == "NetworkX":
    through_networkx(*files)
else:
    through_polars(globals()[f"with_{library.lower()}"], *files)
