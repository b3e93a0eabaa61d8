"""A sound agent that uses most of the SDK. `erdo-proxy check analyst.py` finds nothing wrong."""

from erdo import (
    Agent,
    ExecutionMode,
    ExecutionModeType,
    ParameterDefinition,
    ParameterType,
    Prompt,
    PythonFile,
    TemplateString,
    state,
)
from erdo.actions import bot, llm, memory, utils
from erdo.conditions import GreaterThan, IsAny, IsError, IsSuccess, LessThan

prompts = Prompt.load_from_directory("prompts")

analyst = Agent(
    name="analyst",
    key="acme.analyst",
    parameter_definitions=[
        ParameterDefinition(name="Query", key="query", type=ParameterType.STRING, is_required=True),
        ParameterDefinition(name="Tone", key="tone", type=ParameterType.STRING, is_required=False),
    ],
)

read_files = analyst.step(
    bot.invoke(bot_key="acme.file-reader", parameters={"resource": TemplateString("{{resources}}")}),
    key="read_files",
    execution_mode=ExecutionMode(
        mode=ExecutionModeType.ITERATE_OVER,
        data="parameters.resource",
        if_condition=IsAny(key="dataset.type", value=["file"]),
    ),
)

recall = analyst.step(memory.search(query=state.query, limit=5), key="recall", depends_on=read_files)

analysis = analyst.step(
    llm.message(
        model="claude-sonnet-4-5",
        system_prompt=prompts["system"],
        query=f"Answer this: {state.query}",
        context=recall.output.memories,
        response_format={
            "Type": "json_schema",
            "Schema": {
                "type": "object",
                "required": ["insights", "confidence"],
                "properties": {"insights": {"type": "string"}, "confidence": {"type": "number"}},
            },
        },
    ),
    key="analysis",
    depends_on=recall,
)
analysis.on(
    IsSuccess() & GreaterThan("confidence", "0.8"),
    memory.store(memory={"content": analysis.output.insights, "type": "analysis"}),
)
analysis.on(
    IsError() & LessThan('{{incrementCounter "tries"}}', "3"),
    utils.raise_error(status="go to step", message="analysis"),
)
analysis.on(IsError(), utils.send_status(status="failed", message="No answer: {{error}}"))


@analyst.exec(code_files=[PythonFile(filename="scoring/score.py")], entrypoint="score.py")
def score(context):
    """The code file is what runs."""


agents = [analyst]
