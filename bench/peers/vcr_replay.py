"""Replays through vcrpy, checks each reply, prints the rate: vcr_replay.py CASSETTE EXCHANGES URL SECONDS."""

import itertools
import json
import sys
import time

import requests
import vcr

cassette, source, url, seconds = sys.argv[1:]
with open(source, encoding="utf-8") as text:
    exchanges = json.load(text)

with vcr.use_cassette(cassette, record_mode="none", match_on=["method", "uri", "body"], allow_playback_repeats=True):
    session = requests.Session()
    session.trust_env = False
    started = time.perf_counter()
    for count, exchange in enumerate(itertools.cycle(exchanges), 1):
        reply = session.post(url, data=exchange["request"].encode(), headers={"Content-Type": "application/json"})
        if reply.content.decode() != exchange["reply"]:
            sys.exit("vcrpy gave a wrong reply")
        elapsed = time.perf_counter() - started
        if elapsed >= float(seconds):
            print(count / elapsed, flush=True)
            break
