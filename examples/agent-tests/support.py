"""A small support agent and its tests. They are mocked, so they need no key; drop `mocks` to record instead."""

from __future__ import annotations

import json
from typing import Any

import openai
from erdo_proxy import assert_max_model_calls, assert_tool_called, contains_concepts, options

client = openai.OpenAI()
TOOLS: Any = [{"type": "function", "function": {"name": "find_order", "parameters": {"type": "object"}}}]


def answer(question: str) -> str:
    messages: list[Any] = [{"role": "user", "content": question}]
    while True:
        try:
            reply = client.chat.completions.create(model="gpt-5-mini", messages=messages, tools=TOOLS)
        except openai.APIError:
            return "Please try again later."
        message = reply.choices[0].message
        if not message.tool_calls:
            return message.content or ""
        messages.append(message)
        for call in message.tool_calls:
            messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps({"state": "lost"})})


@options(mocks="mocks.yaml")
def agent_test_refund() -> None:
    text = answer("Where is order A-17?")
    assert contains_concepts(text, [["refund", "money back"], ["sorry", "apolog"]])
    assert_tool_called("find_order", {"id": "A-17"})
    assert_max_model_calls(2)


@options(mocks={"llm.message": {"status": "error", "error": "Overloaded"}})
def agent_test_outage() -> None:
    assert answer("Where is order A-17?") == "Please try again later."
