"""Pathway's own PageRank, which takes five steps in integers: `pathway_ranks.py LINKS.csv OUT.csv`."""

import sys

import pathway as pw
from pathway.stdlib.graphs.pagerank import pagerank


class Link(pw.Schema):
    s: int
    t: int


links = pw.io.csv.read(sys.argv[1], schema=Link, mode="static")
ranks = pagerank(links.select(u=links.pointer_from(links.s), v=links.pointer_from(links.t)))
pages = links.select(page=links.s).concat_reindex(links.select(page=links.t)).groupby(pw.this.page).reduce(pw.this.page)
pw.io.csv.write(pages.select(pages.page, rank=ranks.ix(links.pointer_from(pages.page)).rank), sys.argv[2])
pw.run(monitoring_level=pw.MonitoringLevel.NONE)
