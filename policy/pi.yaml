# Gives Pi its keys and its state. It is added when the command is Pi, along with the providers that
# you have set up, the program's own files, this workspace's transcripts and Cordon's hook.
#
# These are for the agent alone. Its commands see a stand-in for each key, and write none of the state.
version: 1

agent:
  common_names: pi
  packages: ["@earendil-works/pi-coding-agent", "@mariozechner/pi-coding-agent"]
  paths: "*/pi-coding-agent/dist/*cli.js"
  # Not auth.json, which a session may write.
  settings:
    - file: ${PI_CODING_AGENT_DIR:-~/.pi/agent}/models.json
  hosts:
    - setting: providers.*.baseUrl
    - setting: providers.*.models.*.baseUrl
    # A provider that you have logged in to.
    - url: https://api.anthropic.com
      if: {setting: anthropic.type, in: "${PI_CODING_AGENT_DIR:-~/.pi/agent}/auth.json"}
    - url: https://api.deepseek.com
      if: {setting: deepseek.type, in: "${PI_CODING_AGENT_DIR:-~/.pi/agent}/auth.json"}
    - url: https://api.groq.com
      if: {setting: groq.type, in: "${PI_CODING_AGENT_DIR:-~/.pi/agent}/auth.json"}
    - url: https://api.mistral.ai
      if: {setting: mistral.type, in: "${PI_CODING_AGENT_DIR:-~/.pi/agent}/auth.json"}
    - url: https://api.openai.com
      if: {setting: openai.type, in: "${PI_CODING_AGENT_DIR:-~/.pi/agent}/auth.json"}
    - url: https://api.x.ai
      if: {setting: xai.type, in: "${PI_CODING_AGENT_DIR:-~/.pi/agent}/auth.json"}
    - url: https://auth.openai.com
      if: {setting: openai.type, is: oauth, in: "${PI_CODING_AGENT_DIR:-~/.pi/agent}/auth.json"}
    - url: https://auth.openai.com
      if: {setting: openai-codex.type, in: "${PI_CODING_AGENT_DIR:-~/.pi/agent}/auth.json"}
    - url: https://chatgpt.com
      if: {setting: openai-codex.type, in: "${PI_CODING_AGENT_DIR:-~/.pi/agent}/auth.json"}
    - url: https://generativelanguage.googleapis.com
      if: {setting: google.type, in: "${PI_CODING_AGENT_DIR:-~/.pi/agent}/auth.json"}
    - url: https://openrouter.ai
      if: {setting: openrouter.type, in: "${PI_CODING_AGENT_DIR:-~/.pi/agent}/auth.json"}
    - url: https://platform.claude.com
      if: {setting: anthropic.type, is: oauth, in: "${PI_CODING_AGENT_DIR:-~/.pi/agent}/auth.json"}
  keys:
    - {variable: ANTHROPIC_API_KEY, url: "https://api.anthropic.com"}
    - {variable: DEEPSEEK_API_KEY, url: "https://api.deepseek.com"}
    - {variable: GEMINI_API_KEY, url: "https://generativelanguage.googleapis.com"}
    - {variable: GROQ_API_KEY, url: "https://api.groq.com"}
    - {variable: MISTRAL_API_KEY, url: "https://api.mistral.ai"}
    - {variable: OPENAI_API_KEY, url: "https://api.openai.com"}
    - {variable: OPENROUTER_API_KEY, url: "https://openrouter.ai"}
    - {variable: XAI_API_KEY, url: "https://api.x.ai"}
    - setting: providers.*.apiKey
  transcripts:
    - {by: content, match: "${PI_CODING_AGENT_DIR:-~/.pi/agent}/sessions/*/*.jsonl"}
  launch:
    - arguments: [--extension, "${tmp}/cordon-pi.js"]
      unless: {subcommand: [auth, config, install, list, mcp, remove, uninstall, update]}
      files:
        cordon-pi.js: |
          import { execFile } from "node:child_process";

          const hook = (event, input) => new Promise((resolve) => {
            execFile("cordon", ["hook", "--event", event, "--reply", "text"],
              (error, text) => resolve(error ? "" : text),
            ).stdin.on("error", () => {}).end(JSON.stringify(input));
          });

          export default function (pi) {
            pi.on("before_agent_start", async ({ prompt }) => {
              await hook("prompt", { prompt });
            });
            pi.on("tool_call", async ({ toolCallId, toolName, input }, { cwd }) => {
              const reason = await hook("start", { tool_use_id: toolCallId, tool_name: toolName, tool_input: input, cwd });
              if (reason) return { block: true, reason };
            });
            pi.on("tool_result", async ({ toolCallId, content, structuredContent }) => {
              const text = await hook("end", { tool_use_id: toolCallId });
              if (text) return { content: [...content, { type: "text", text }], structuredContent };
            });
          }

read:
  allow:
    - match: ${PI_CODING_AGENT_DIR:-~/.pi/agent}
      for: agent
      why: Pi's settings and state
    - match:
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/*.md
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/bin
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/extensions
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/git
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/npm
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/prompts
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/skills
        - ~/.agents
      why: what its commands and skills read
  grant:
    - match:
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/*auth.json*
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/models.json
      for: agent
      why: Pi's own login
    - match: ${PI_CODING_AGENT_DIR:-~/.pi/agent}/sessions
      for: agent
      why: Pi's own transcripts
    - match:
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/*.log*
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/mcp.json
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/settings.json
      for: agent
      why: Pi's own settings and logs
  deny:
    - match:
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/*.log*
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/settings.json
      why: an agent's settings and logs can hold keys
    # Those of this workspace are spared.
    - match: ${PI_CODING_AGENT_DIR:-~/.pi/agent}/sessions/*/*.jsonl
      when: not-own
      why: another project's transcripts hold whatever was pasted into them

write:
  allow:
    - {match: ~/.pi/, except: ~/.pi/*, for: agent, why: "the directory alone, for a first launch"}
    - match: ${PI_CODING_AGENT_DIR:-~/.pi/agent}/
      except: ${PI_CODING_AGENT_DIR:-~/.pi/agent}/*
      for: agent
      why: the directory alone, for a first launch
    - match:
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/*.lock
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/*.log*
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/*auth.json*
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/crashes.json
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/models-store.json*
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/sessions
      for: agent
      why: Pi's state
  grant:
    - match: ${PI_CODING_AGENT_DIR:-~/.pi/agent}/trust.json*
      for: agent
      why: Pi keeps the folders that you trust in it
  deny:
    - match:
        - ${tmp}/cordon-pi.js
        - ${tmp}/jiti
        - ${tmp}/node-compile-cache
      why: the agent loads this, so a command could run as the agent
  quiet:
    - match: ["${tmp}/jiti", "${tmp}/node-compile-cache"]
      why: Node.js carries on without its cache of compiled code

exec:
  allow:
    - match: ${PI_CODING_AGENT_DIR:-~/.pi/agent}/bin
      why: the tools that Pi has downloaded

undo:
  exclude:
    - ${PI_CODING_AGENT_DIR:-~/.pi/agent}
  # A session writes these only if you open them.
  keep:
    - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/*.md
    - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/extensions
    - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/mcp.json
    - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/models.json
    - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/prompts
    - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/settings.json
    - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/skills

connect:
  quiet:
    - match: unix:/tmp/tmux-*
      why: Pi reads the options of tmux unprompted

env:
  allow: ["PI_*"]
  set:
    # Or it would fetch updates, packages and tools at its start, which then run outside a session.
    PI_OFFLINE: "1"
