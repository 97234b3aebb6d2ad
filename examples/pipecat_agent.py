"""A Pipecat agent that remembers its caller.

With `harkback serve` running and OPENAI_API_KEY set:

    pip install "./client[pipecat]" "pipecat-ai[openai,runner,webrtc]"
    python examples/pipecat_agent.py

Open http://localhost:7860, tell it something, hang up, and call again.
"""

import os
from typing import Any

from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import LLMRunFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.openai.stt import OpenAISTTService
from pipecat.services.openai.tts import OpenAITTSService
from pipecat.transports.base_transport import BaseTransport, TransportParams
from pipecat.workers.runner import WorkerRunner

from harkback import LiveCall
from harkback.pipecat import MemoryProcessor

INSTRUCTIONS = "You are a friendly assistant on a phone call. Answer in a sentence or two."


async def run_call(transport: BaseTransport, user_id: str) -> None:
    key = os.environ["OPENAI_API_KEY"]
    context = LLMContext([{"role": "developer", "content": "Greet the caller, by name if you know it."}])
    aggregators = LLMContextAggregatorPair(
        context, user_params=LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
    )
    pipeline = Pipeline(
        [
            transport.input(),
            OpenAISTTService(api_key=key),
            aggregators.user(),
            MemoryProcessor(aggregators, LiveCall(user_id)),  # all there is to add
            OpenAILLMService(
                api_key=key, settings=OpenAILLMService.Settings(system_instruction=INSTRUCTIONS)
            ),
            OpenAITTSService(api_key=key),
            transport.output(),
            aggregators.assistant(),
        ]
    )
    worker = PipelineWorker(pipeline)

    async def greet(*_: object) -> None:
        await worker.queue_frame(LLMRunFrame())

    async def hang_up(*_: object) -> None:
        await worker.cancel()

    transport.add_event_handler("on_client_connected", greet)
    transport.add_event_handler("on_client_disconnected", hang_up)
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()


async def bot(runner_args: Any) -> None:
    """Pipecat's runner calls this for each caller."""
    from pipecat.runner.utils import create_transport

    params = {"webrtc": lambda: TransportParams(audio_in_enabled=True, audio_out_enabled=True)}
    # In production, take the id from your own sign-in, and never from what the caller says.
    await run_call(await create_transport(runner_args, params), os.environ.get("CALLER", "demo"))


if __name__ == "__main__":
    from pipecat.runner.run import main

    main()
