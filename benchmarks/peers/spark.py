"""GraphX on two cores, from page numbers to files of ranks: `spark.py LINKS STEPS OUT`. Prints the seconds."""

import sys
import time

from pyspark import SparkConf, SparkContext

links, steps, out = sys.argv[1:]
settings = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "6g",
    "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    "spark.ui.enabled": "false",
}
with SparkContext("local[2]", "pagerank", conf=SparkConf().setAll(list(settings.items()))) as context:
    graphx, in_memory = (
        context._jvm.org.apache.spark.graphx,
        context._jvm.org.apache.spark.storage.StorageLevel.MEMORY_ONLY(),
    )
    of_ints = context._jvm.scala.reflect.ClassTag.Int()
    started = time.perf_counter()
    graph = graphx.GraphLoader.edgeListFile(context._jsc.sc(), links, False, 2, in_memory, in_memory)
    graphx.lib.PageRank.run(graph, int(steps), 0.15, of_ints, of_ints).vertices().saveAsTextFile(out)
    print(time.perf_counter() - started)
