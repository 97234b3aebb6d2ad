"""A model that looks things up for itself.

With `harkback serve` running and OPENAI_API_KEY set:

    python examples/openai_tools.py ana "Where did I leave the spare key?"
"""

import sys
from typing import Any

from openai import OpenAI

from harkback import Client, Tools

MOST_STEPS = 6


def answer(tools: Tools, question: str) -> str:
    openai = OpenAI()
    messages: list[Any] = [{"role": "user", "content": question}]
    for _ in range(MOST_STEPS):
        completion = openai.chat.completions.create(
            model="gpt-4.1-mini", messages=messages, tools=tools.for_openai_chat()
        )
        reply: Any = completion.choices[0].message
        if not reply.tool_calls:
            return str(reply.content)
        messages.append(reply)
        for call in reply.tool_calls:
            result = tools.run(call.function.name, call.function.arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result.text})
    return f"No answer after {MOST_STEPS} steps."


if __name__ == "__main__":
    user_id, question = sys.argv[1:]
    with Client() as client:
        print(answer(Tools(client, user_id), question))
