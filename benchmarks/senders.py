"""Cheap load senders. They share the machine with what they measure, so they only move ready-made bytes."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack
from itertools import cycle, islice
from typing import Any, Literal, NamedTuple

import grpc

Protocol = Literal["grpc", "protobuf", "json"]
Send = Callable[[bytes], Awaitable[object]]

_EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"


class Sent(NamedTuple):
    seconds: float
    latencies: list[float]


def send_all(
    protocol: Protocol, address: str, bodies: list[bytes], senders: int, *, shared: bool = False
) -> Sent:
    """Each sender waits for an acknowledgement before its next request.

    With `shared`, gRPC senders use one connection, as a Collector's do. On one each, Rotel's replies stall
    for 40 ms, which would flatter askfirst.
    """
    return asyncio.run(_send_all(protocol, address, iter(bodies), senders, shared and protocol == "grpc"))


async def _send_all(
    protocol: Protocol, address: str, bodies: Iterator[bytes], senders: int, shared: bool
) -> Sent:
    latencies = []

    async def work(send: Send) -> None:
        for body in bodies:
            sent = time.perf_counter()
            await send(body)
            latencies.append(time.perf_counter() - sent)

    async with AsyncExitStack() as stack:
        connect = _grpc if protocol == "grpc" else _http
        connections = [await connect(protocol, address, stack) for _ in range(1 if shared else senders)]
        started = time.perf_counter()
        await asyncio.gather(*map(work, islice(cycle(connections), senders)))
        return Sent(time.perf_counter() - started, latencies)


async def _grpc(_: Protocol, address: str, stack: AsyncExitStack) -> Any:
    channel = grpc.aio.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)])
    await stack.enter_async_context(channel)
    await channel.channel_ready()
    return channel.unary_unary(_EXPORT)


async def _http(protocol: Protocol, address: str, stack: AsyncExitStack) -> Send:
    host, _, port = address.rpartition(":")
    reader, writer = await asyncio.open_connection(host, port)
    stack.callback(writer.close)
    content_type = "application/json" if protocol == "json" else "application/x-protobuf"
    head = f"POST /v1/traces HTTP/1.1\r\nHost: {address}\r\nContent-Type: {content_type}\r\n"
    head += "x-mlflow-experiment-id: 0\r\n"

    async def send(body: bytes) -> None:
        writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode())
        writer.write(body)
        status, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().lower().strip().split("\r\n")
        answer = await reader.readexactly(int(dict(line.split(": ", 1) for line in lines)["content-length"]))
        if status.split()[1] != "200":
            raise RuntimeError(f"{address} answered {status}: {answer!r}")

    return send
