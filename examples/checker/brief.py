"""An agent with four faults, for `erdo-proxy check brief.py` to find."""

from erdo import Agent, ParameterDefinition, ParameterType, state
from erdo.actions import llm, utils, websearch
from erdo.conditions import IsError

brief = Agent(
    name="brief",
    key="acme.brief",
    parameter_definitions=[
        ParameterDefinition(name="Topic", key="topic", type=ParameterType.STRING, is_required=True),
    ],
)

search = brief.step(websearch.search(query=state.topik, num_result=5), key="search")
search.on(IsError(), utils.raise_error(status="go to step", message="search"))

draft = brief.step(llm.message(query=f"Summarise {search.output.results}"), key="draft", depends_on=search)
draft.on(IsError(), utils.send_status(status="failed", message=draft.output.content))

agents = [brief]
