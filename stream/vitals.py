"""What a stream worker tells its operator."""

from liverank import metrics
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.shown_offsets import Offsets
from liverank.monitoring.readings import NO_SHARE_YET, ask_servers, set_worker_lag
from liverank.view.store import Store
from stream.rank_loop import RankLoop
from stream.traffic_loop import TrafficLoop


class Vitals:
    def __init__(self, graph: KafkaGraph, store: Store, ranks: RankLoop, traffic: TrafficLoop) -> None:
        self._graph, self._store, self._ranks, self._traffic = graph, store, ranks, traffic

    def progress(self) -> Offsets:
        if None in (self._ranks.generation, self._traffic.generation):
            return {}
        return self._ranks.positions() | self._traffic.positions()

    async def probe(self) -> list[str]:
        ends, reasons = await ask_servers(self._graph.ends(), self._store)
        places, topics = self.progress().items(), self._graph.topics
        log, traffic = ({n: at for (name, n), at in places if name == topic} for topic in (topics.log, topics.traffic))
        metrics.PARTITIONS.set(len(log))
        set_worker_lag("log", log, ends.log if ends else None)
        set_worker_lag("traffic", traffic, ends.traffic if ends else None)
        if self._ranks.generation is None:
            reasons.append(NO_SHARE_YET)
        elif recovering := self._ranks.recovering():
            reasons.append(f"partitions {recovering} are reading the log's tail, or waiting to hear from the others")
        return reasons
