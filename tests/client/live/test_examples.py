import os
import subprocess
import sys
from pathlib import Path

from tests.voice import KEY_QUESTION

EXAMPLES = Path(__file__).parents[3] / "examples"


def run(example, *arguments, **environment):
    command = [sys.executable, EXAMPLES / example, *arguments]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


def test_the_live_call_example_remembers_its_first_call():
    printed = run("live_call.py")
    assert "peanuts" in printed
    assert "flowerpot" in printed


def test_the_tools_example_hands_the_model_what_it_searched_for(running, ana, openai):
    openai.replies += [("search_memory", {"query": "spare key"}), "Under the flowerpot."]
    assert (
        run("openai_tools.py", ana, KEY_QUESTION, HARKBACK_SERVER=running.address) == "Under the flowerpot.\n"
    )
    assert "blue flowerpot" in openai.prompt()[-1]
