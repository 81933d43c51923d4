"""GetStats."""

import asyncio
from statistics import fmean

from pydantic import Field

from rexha_backend.api.service import Service
from rexha_backend.plugins import Call
from rexha_backend.types import Record


class GetStatsRequest(Record):
    pass


class GetStatsResponse(Record):
    waiting: int
    background: int
    p50_ms: float
    p99_ms: float
    fallback_rate: float
    cache_hit_rate: float
    withdrawals: int = Field(description="Changes with every deletion, edit of a review, block and erasure.")


async def get_stats(service: Service, call: Call, request: GetStatsRequest) -> GetStatsResponse:
    """This server's queues, latency and fallback rate."""
    seconds = sorted(service.metrics.recent_seconds) or [0.0]
    return GetStatsResponse(
        waiting=service.answers.flights.waiting,
        background=len(service.answers.flights.background),
        p50_ms=1000 * seconds[len(seconds) // 2],
        p99_ms=1000 * seconds[len(seconds) * 99 // 100],
        fallback_rate=fmean(service.metrics.recent_fallbacks or [0]),
        cache_hit_rate=fmean(service.metrics.recent_hits or [0]),
        withdrawals=await asyncio.to_thread(service.answers.freshness.withdrawals),
    )
