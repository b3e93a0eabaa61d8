import type { Preset } from './preset.js';

const CONTEXT = '$.contents[0].parts[0].text';
const OPENING = '<session_context>\nThis is the Gemini CLI.';
/** From the opening to the end of the folder listing. The user's GEMINI.md comes after it. */
const LISTING = /^<session_context>\n(?:.+\n)+((?:\nShowing up to .*\n\n.+\n(?:[├└│ ].*\n)*)+)/;
const INSTRUCTION = '$.systemInstruction.parts[0].text';
const SKILLS = /^<available_skills>\n([\s\S]*?)^<\/available_skills>/m;
const SKILL_TOOL = "$.tools[0].functionDeclarations[?@.name=='activate_skill']";
const CLOCK_ID = /^[\w.-]+_\d{13}_\d+$/;

export const geminiCli: Preset = {
  name: 'gemini-cli',
  // The client reads the first item as the milliseconds to wait.
  telemetry: [{ rule: 'play.googleapis.com/log', json: '["0"]' }],
  requests: [
    {
      has: { path: CONTEXT, starts: OPENING },
      masks: [
        { path: CONTEXT, pattern: /^<session_context>\n.*\nToday's date is (.*)\nMy operating system is: (.*)/ },
        // Only the files at the top count. Cassettes use up the listing's 200 items, and so move where any folder is
        // cut short; and an ignored folder, which only some machines have, looks like one that is cut short.
        { path: CONTEXT, within: LISTING, pattern: /^(?:[│ ].*|[├└]───(?:.*[/\\])?\.\.\.|[├└].*[/\\])\n/m },
        { path: CONTEXT, within: LISTING, pattern: /^[├└]───(?:erdo-proxy\.ya?ml|\.git|\.DS_Store)\n/m },
        { path: CONTEXT, within: LISTING, pattern: /^([├└])|^Showing up to .*?\)\.(.*)/m },
        // Its own skills name the folder where it is installed, and all skills come in the order that the disk gives.
        { path: INSTRUCTION, within: SKILLS, pattern: /<location>(.*)[/\\]builtin[/\\][^/\\]+[/\\]SKILL\.md</ },
        { path: INSTRUCTION, within: SKILLS, pattern: /<skill>[\s\S]*?<\/skill>/, unordered: true },
        { path: `${SKILL_TOOL}.description`, within: /\(Available: (.*?)\)/, pattern: /'[^']*'/, unordered: true },
        { path: `${SKILL_TOOL}.parametersJsonSchema.properties.name.enum`, unordered: true },
        { path: '$.contents[*].parts[*].functionCall.id', pattern: CLOCK_ID, isId: true },
        {
          path: "$.contents[*].parts[?@.functionResponse.name=='run_shell_command'].functionResponse.response.output",
          pattern: /\nProcess Group PGID: (\d+)(?:\n<\/untrusted_context>)?$/,
        },
        { header: 'x-gemini-api-privileged-user-id' },
      ],
    },
  ],
};
