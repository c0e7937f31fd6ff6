// Reads from the status what is wrong, and what that means for the figures.

const REDIS_PROBLEM = /^Redis\b/;
const LAYERS = {
  stream: {
    name: "speed layer",
    goesOn: "Batch runs still rank the files that you ingest",
    stops: "Events from REST, Kafka and the crawler wait, and trends and visitors stand still",
  },
  batch: {
    name: "batch layer",
    goesOn: "Pages' ranks are still live",
    stops: "Sites, links, movers, history and page suggestions stand still",
  },
};

export const reachesKafka = (status) => status.dead_letters !== null;
export const reachesRedis = (status) => !status.problems.some((problem) => REDIS_PROBLEM.test(problem));
export const workersOf = (status, role) => status.workers.filter((worker) => worker.role === role).length;
export const isOff = (status, role) => status.layer_off === role && !workersOf(status, role);

/** Without a stream worker, a new graph has no view to count the pages of. */
export function isEmpty(status) {
  return status.pages === 0 || (status.pages === null && reachesRedis(status) && status.lag === 0 && !status.generation);
}

/** Each is [tone, heading, sentence]. */
export function troubles(status) {
  const reported = status.problems.map((problem, index) => {
    if (!index && !reachesKafka(status)) return ["bad", "Kafka is unavailable.", `No change can reach the ranks. ${problem}`];
    if (REDIS_PROBLEM.test(problem)) return ["bad", "Redis is unavailable.", `Lists stay as last seen. ${problem}`];
    return !isEmpty(status) && ["warn", "Ranks cannot be read.", problem];
  });
  return [...reported, ...(reachesKafka(status) ? absences(status) : [])].filter(Boolean);
}

/** A layer that was turned off on purpose is no trouble, but its reader should still know what that means. */
function absences(status) {
  const idle = Object.keys(LAYERS).filter((role) => !workersOf(status, role));
  const absence = (role) => {
    const { name, goesOn, stops } = LAYERS[role];
    const meaning = `${idle.length === 1 ? goesOn : "No rank can change"}. ${stops}`;
    if (isOff(status, role)) return ["muted", `The ${name} is turned off.`, meaning];
    return [idle.length === 1 ? "warn" : "bad", `The ${name} is not running.`, `${meaning} until you start \`liverank ${role} worker\``];
  };
  const crawlWaits = status.crawl?.state === "running" && !workersOf(status, "crawl");
  return [...idle.map(absence), crawlWaits && ["warn", "The crawl has no worker.", "Start one with `liverank crawl worker`"]];
}
