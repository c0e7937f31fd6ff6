"""The usual API: FastAPI over Redis sorted sets. Its typeahead knows no later words and no typos."""

import os

from fastapi import FastAPI
from redis.asyncio import Redis

app = FastAPI()
redis = Redis.from_url(os.environ["PEER_REDIS"], decode_responses=True, max_connections=1000)


@app.get("/v1/rank")
async def rank(page: str) -> dict[str, str | float]:
    return {"page": page, "rank": await redis.zscore("ranks", page)}


@app.get("/v1/suggest")
async def suggest(q: str, limit: int = 10) -> dict[str, list[dict[str, str | float]]]:
    found = await redis.zrevrange(q.lower(), 0, limit - 1, withscores=True)
    return {"suggestions": [{"text": text, "weight": weight} for text, weight in found]}
