"""A LiveKit agent that remembers its caller.

With `harkback serve` running, and LIVEKIT_URL, LIVEKIT_API_KEY and LIVEKIT_API_SECRET set:

    pip install "./client[livekit]"
    python examples/livekit_agent.py console

Tell it something, hang up, and call again.
"""

from livekit.agents import Agent, AgentServer, AgentSession, JobContext, cli

from harkback import LiveCall
from harkback.livekit import add_memory

INSTRUCTIONS = "You are a friendly assistant on a phone call. Answer in a sentence or two."

server = AgentServer()


@server.rtc_session()
async def answer(job: JobContext) -> None:
    # The identity comes from the token that your own server signed. The console has no such caller.
    user_id = "demo" if job.is_fake_job() else (await job.wait_for_participant()).identity
    session = AgentSession[None](stt="deepgram/nova-3", llm="openai/gpt-4.1-mini", tts="cartesia/sonic-3")
    add_memory(session, LiveCall(user_id))  # all there is to add
    await session.start(Agent(instructions=INSTRUCTIONS), room=job.room)
    await session.generate_reply(instructions="Greet the caller, by name if you know it.")


if __name__ == "__main__":
    cli.run_app(server)
