# A manifest needs no Python: erdo-proxy check triage.yaml --data scenarios.json --verbose
bot: { name: triage, key: acme.triage }
parameter_definitions:
  - { key: ticket, type: string, is_required: true }
  - { key: customer, type: json, is_required: true }
steps:
  - key: classify
    action_type: llm.message
    parameters:
      query: "{{customer.name}} writes: {{ticket}}"
      response_format:
        Schema:
          properties:
            summary: { type: string }
            urgency: { type: number }
    result_handlers:
      - type: intermediate
        if_conditions: { type: GreaterThan, leaf: { number: urgency, value: "0.8" } }
        steps:
          - { key: page, action_type: utils.send_status, parameters: { status: urgent, message: "{{summary}}" } }
      - type: final
        if_conditions: { type: IsError }
        steps:
          - { key: apologise, action_type: utils.write, parameters: { message: "Triage failed: {{error}}" } }
  - key: reply
    action_type: llm.message
    depends_on: [classify]
    parameters:
      query: "Answer this: {{steps.classify.summary}}"
