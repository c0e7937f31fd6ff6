"""Lets a worker shrink again after a job."""

import asyncio
import ctypes


async def give_back_memory() -> None:
    """glibc keeps freed arrays of up to 32 MB for itself, which after a large job can be most of the process."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        await asyncio.to_thread(trim, 0)
