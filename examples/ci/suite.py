"""Stands for your tests: it asks a model some questions, and knows nothing of the proxy. SHARD=1/2 runs a share."""

import json
import os
import sys
import urllib.request

QUESTIONS = sys.argv[1:] or ["What is the capital of Norway?", "What is the capital of Peru?"]


def ask(question: str) -> str:
    request = urllib.request.Request(
        "https://api.openai.com/v1/chat/completions",
        json.dumps({"model": "gpt-5-mini", "messages": [{"role": "user", "content": question}]}).encode(),
        {"authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "content-type": "application/json"},
    )
    with urllib.request.urlopen(request) as reply:
        return str(json.load(reply)["choices"][0]["message"]["content"])


index, count = (int(part) for part in os.environ.get("SHARD", "1/1").split("/"))
for question in QUESTIONS[index - 1 :: count]:
    print(question, ask(question))
