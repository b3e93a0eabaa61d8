# The model asks for a tool, and then answers.
llm.message:
  - status: success
    output:
      tool_calls:
        - name: get_weather
          arguments: { city: Oslo }
  - status: success
    output:
      content: It is -3 °C in Oslo, so wear a coat.

GET https://weather.example/v1/cities/*:
  status: 200
  json: { celsius: -3 }
