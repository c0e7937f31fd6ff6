// The pipeline's health.

import { ago, bound, clock, count, plural, sentence } from "./format.js";
import { facts, note, state, tile } from "./parts.js";
import { isOff, reachesKafka, reachesRedis, workersOf } from "./troubles.js";

export function drawVitals(status) {
  const { layer, dead_letters } = status;
  return [
    tile("Pages", count(status.pages), layer && `in the ${layer} view`),
    tile("Links", count(status.links), status.as_of && `last change ${ago(status.as_of)}`),
    tile("Error bound", bound(status.error_bound), "on all ranks together"),
    tile("Lag", count(status.lag), "records yet to apply"),
    batchTile(status),
    tile("Dead letters", count(dead_letters), "refused events", dead_letters ? "warn" : ""),
  ];
}

function batchTile(status) {
  const { batch, generation } = status;
  if (!batch && generation) return tile("Last batch", `Run ${generation}`);
  if (!batch) return tile("Last batch", count(null), reachesKafka(status) && reachesRedis(status) && "no run yet");
  const run = `Run ${batch.generation}`;
  if (batch.state !== "finished") return tile("Batch", run, batch.state + (batch.round ? `, round ${batch.round}` : ""));
  return tile("Last batch", run, `${ago(batch.started)}, took ${batch.seconds.toFixed(1)} s`);
}

export function drawPipeline(status) {
  const server = (name, isUp) => [name, isUp ? state("good", "Up") : state("bad", "Unavailable")];
  const followed = ({ topic, lag, workers }) => [topic, workers ? state("good", `Lag ${count(lag)}`) : state("muted", "Not followed")];
  return [
    facts(
      server("Kafka", reachesKafka(status)),
      server("Redis", reachesRedis(status)),
      ["Speed layer", crew(status, "stream", "warn")],
      ["Batch layer", crew(status, "batch", "warn")],
      ["Crawler", crew(status, "crawl", "muted")],
      ...status.following.map(followed),
    ),
    note(status.dead_letters > 0 ? sentence("`liverank dead-letters` lists the refused events") : status.as_of && `Answers reflect the log as of ${clock(status.as_of)}`),
  ];
}

function crew(status, role, toneIfNone) {
  if (!reachesKafka(status)) return state("muted", "Unknown");
  if (isOff(status, role)) return state("muted", "Turned off");
  const workers = workersOf(status, role);
  return workers ? state("good", plural(workers, "worker")) : state(toneIfNone, "No worker");
}
