# The model looks the order up, and then answers.
llm.message:
  - status: success
    output:
      tool_calls:
        - name: find_order
          arguments: { id: A-17 }
  - status: success
    output:
      content: Sorry about order A-17. You will get your money back by Friday.
