"""Writes exchanges in a peer's own format, with the peer's own writer: convert.py PEER EXCHANGES URL OUTPUT."""

import json
import sys

Exchanges = list[dict[str, str]]


def for_mitmproxy(exchanges: Exchanges, url: str, output: str) -> None:
    from mitmproxy import connection, http, io

    with open(output, "wb") as file:
        writer = io.FlowWriter(file)
        for exchange in exchanges:
            client = connection.Client(peername=("127.0.0.1", 1), sockname=("127.0.0.1", 1), timestamp_start=1)
            flow = http.HTTPFlow(client, connection.Server(address=None))
            flow.request = http.Request.make("POST", url, exchange["request"], {"content-type": "application/json"})
            flow.response = http.Response.make(200, exchange["reply"].encode(), {"content-type": exchange["type"]})
            writer.add(flow)


def for_vcrpy(exchanges: Exchanges, url: str, output: str) -> None:
    from vcr.persisters.filesystem import FilesystemPersister
    from vcr.request import Request
    from vcr.serializers import yamlserializer

    headers = {"Content-Type": "application/json"}
    requests = [Request("POST", url, one["request"].encode(), headers) for one in exchanges]
    responses = [
        {
            "status": {"code": 200, "message": "OK"},
            "headers": {"content-type": [one["type"]]},
            "body": {"string": one["reply"].encode()},
        }
        for one in exchanges
    ]
    FilesystemPersister.save_cassette(output, {"requests": requests, "responses": responses}, yamlserializer)


if __name__ == "__main__":
    peer, source, url, output = sys.argv[1:]
    with open(source, encoding="utf-8") as text:
        {"mitmproxy": for_mitmproxy, "vcrpy": for_vcrpy}[peer](json.load(text), url, output)
