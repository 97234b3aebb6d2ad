"""Tools that an LLM calls at its own discretion, for any provider or framework."""

from harkback.tools.catalogue import TOOL_NAMES
from harkback.tools.tool import Tool
from harkback.tools.toolbox import ToolResult, Tools

__all__ = ["TOOL_NAMES", "Tool", "ToolResult", "Tools"]
