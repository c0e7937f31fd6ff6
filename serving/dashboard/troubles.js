// Reads from the status what is wrong, and what that means for the figures.

const REDIS_PROBLEM = /^Redis\b/;

export const reachesKafka = (status) => status.dead_letters !== null;
export const reachesRedis = (status) => !status.problems.some((problem) => REDIS_PROBLEM.test(problem));
export const workersOf = (status, role) => status.workers.filter((worker) => worker.role === role).length;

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

function absences(status) {
  const lacks = (role) => !workersOf(status, role);
  return [
    lacks("stream") && ["warn", "The speed layer is not running.",
      "Live ranks, trends and visitors stand still until you start `liverank stream worker`"],
    lacks("batch") && ["warn", "The batch layer is not running.",
      "Sites, links, history and page suggestions stand still until you start `liverank batch worker`"],
    lacks("crawl") && status.crawl?.state === "running" && ["warn", "The crawl has no worker.",
      "Start one with `liverank crawl worker`"],
  ];
}
