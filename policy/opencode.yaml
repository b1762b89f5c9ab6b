# Gives OpenCode its API, its keys and its state. It is added when the command is OpenCode, along
# with the providers that you have set up, the program's own files and Cordon's hook.
#
# These are for the agent alone. Its commands see a stand-in for each key, and write none of the state.
version: 1

agent:
  packages: opencode-ai
  paths: ["*/opencode-ai/bin/*opencode*", "*/opencode-linux-*/bin/opencode"]
  # Not auth.json, which a session may write.
  settings:
    - file: ${XDG_CONFIG_HOME:-~/.config}/opencode/config.json
    - file: ${XDG_CONFIG_HOME:-~/.config}/opencode/opencode.json
    - file: ${XDG_CONFIG_HOME:-~/.config}/opencode/opencode.jsonc
    - file: ${OPENCODE_CONFIG}
    - file: ${OPENCODE_CONFIG_DIR}/opencode.json
    - file: ${OPENCODE_CONFIG_DIR}/opencode.jsonc
    - variable: OPENCODE_CONFIG_CONTENT
  hosts:
    - setting: provider.*.options.baseURL
    # A provider that you have logged in to.
    - url: https://api.anthropic.com
      if: {setting: anthropic.type, in: "${XDG_DATA_HOME:-~/.local/share}/opencode/auth.json"}
    - url: https://api.deepseek.com
      if: {setting: deepseek.type, in: "${XDG_DATA_HOME:-~/.local/share}/opencode/auth.json"}
    - url: https://api.githubcopilot.com
      if: {setting: github-copilot.type, in: "${XDG_DATA_HOME:-~/.local/share}/opencode/auth.json"}
    - url: https://api.groq.com
      if: {setting: groq.type, in: "${XDG_DATA_HOME:-~/.local/share}/opencode/auth.json"}
    - url: https://api.mistral.ai
      if: {setting: mistral.type, in: "${XDG_DATA_HOME:-~/.local/share}/opencode/auth.json"}
    - url: https://api.openai.com
      if: {setting: openai.type, in: "${XDG_DATA_HOME:-~/.local/share}/opencode/auth.json"}
    - url: https://api.x.ai
      if: {setting: xai.type, in: "${XDG_DATA_HOME:-~/.local/share}/opencode/auth.json"}
    - url: https://auth.openai.com
      if: {setting: openai.type, is: oauth, in: "${XDG_DATA_HOME:-~/.local/share}/opencode/auth.json"}
    - url: https://chatgpt.com
      if: {setting: openai.type, is: oauth, in: "${XDG_DATA_HOME:-~/.local/share}/opencode/auth.json"}
    - url: https://generativelanguage.googleapis.com
      if: {setting: google.type, in: "${XDG_DATA_HOME:-~/.local/share}/opencode/auth.json"}
    - url: https://openrouter.ai
      if: {setting: openrouter.type, in: "${XDG_DATA_HOME:-~/.local/share}/opencode/auth.json"}
  keys:
    - {variable: ANTHROPIC_API_KEY, url: "https://api.anthropic.com"}
    - {variable: DEEPSEEK_API_KEY, url: "https://api.deepseek.com"}
    - {variable: GEMINI_API_KEY, url: "https://generativelanguage.googleapis.com"}
    - {variable: GOOGLE_GENERATIVE_AI_API_KEY, url: "https://generativelanguage.googleapis.com"}
    - {variable: GROQ_API_KEY, url: "https://api.groq.com"}
    - {variable: MISTRAL_API_KEY, url: "https://api.mistral.ai"}
    - {variable: OPENAI_API_KEY, url: "https://api.openai.com"}
    - {variable: OPENROUTER_API_KEY, url: "https://openrouter.ai"}
    - {variable: XAI_API_KEY, url: "https://api.x.ai"}
    - {variable: OPENCODE_API_KEY, url: ["https://api.opencode.ai", "https://opencode.ai"]}
    - setting: provider.*.options.apiKey
    - setting: provider.*.env.*
  notes: ${XDG_DATA_HOME:-~/.local/share}/opencode/plans
  launch:
    # It does not start without a cache, and strict makes none.
    - variables: {XDG_CACHE_HOME: "${tmp}/cache"}
      note: OpenCode unpacks libraries at its start, and strict runs nothing that a session has written
      fix: for its terminal UI and its search for files, pass --allow-exec '${tmp}'
      if: {base: strict}
    # It would install its SDK for plugins among its settings, and ask for npm's registry to do so.
    - variables: {npm_config_userconfig: "${tmp}/cordon-opencode.npmrc"}
      files:
        cordon-opencode.npmrc: |
          @opencode-ai:registry=none://run-opencode-once-without-cordon/
          ; Plugins wait for the attempt, and two retries take 70 s.
          fetch-retries=0
      unless:
        file: ["${XDG_CONFIG_HOME:-~/.config}/opencode/node_modules", ~/.npmrc]
        variable: [NPM_CONFIG_USERCONFIG, npm_config_userconfig]
    # Its snapshots are repositories in which a later run runs git, so vetting would ask about each.
    - {variable: OPENCODE_CONFIG_CONTENT, json: {snapshot: false}}
    - variable: OPENCODE_CONFIG_CONTENT
      json: {plugin: ["${tmp}/cordon-opencode.mjs"]}
      files:
        cordon-opencode.mjs: |
          import { execFile } from "node:child_process";

          const hook = (event, input) => new Promise((resolve) => {
            execFile("cordon", ["hook", "--event", event, "--reply", "text"],
              (error, text) => resolve(error ? "" : text),
            ).stdin.on("error", () => {}).end(JSON.stringify(input));
          });

          export const Cordon = async ({ directory }) => {
            // By a call's id: its conversation while it is open, and what was refused if it failed.
            const open = new Map(), failed = new Map();
            const end = (id) => open.delete(id) ? hook("end", { tool_use_id: id }) : "";

            return {
              "chat.message": async ({ sessionID }, { parts }) => {
                // A subagent's prompt comes during a call of its parent.
                if ([...open.values()].some((id) => id !== sessionID)) return;
                open.clear();
                await hook("prompt", { prompt: parts.find((part) => part.text)?.text });
              },
              "tool.execute.before": async ({ callID, sessionID, tool }, { args }) => {
                const call = { tool_use_id: callID, tool_name: tool, tool_input: args, cwd: directory };
                const refusal = await hook("start", call);
                if (refusal) throw new Error(refusal);
                open.set(callID, sessionID);
              },
              "tool.execute.after": async ({ callID }, result) => {
                const text = await end(callID);
                if (text && Array.isArray(result?.content)) result.content.push({ type: "text", text });
                else if (text && result) result.output += `\n\n${text}`;
              },
              // No hook follows a call that throws, as a refused read does.
              "experimental.chat.messages.transform": async (_, { messages }) => {
                for (const { callID, state } of messages.flatMap((message) => message.parts)) {
                  if (state?.status !== "error") continue;
                  const text = await end(callID) || failed.get(callID);
                  if (!text) continue;
                  failed.set(callID, text);
                  state.error += `\n\n${text}`;
                }
              },
            };
          };

read:
  allow:
    - match:
        - ${XDG_CONFIG_HOME:-~/.config}/opencode
        - ${XDG_DATA_HOME:-~/.local/share}/opencode
        - ${XDG_DATA_HOME:-~/.local/share}/opentui
        - ${XDG_STATE_HOME:-~/.local/state}/opencode
        - /etc/opencode
      for: agent
      why: OpenCode's settings and state
    - match:
        - ${XDG_CONFIG_HOME:-~/.config}/opencode/*/
        - ${XDG_CONFIG_HOME:-~/.config}/opencode/*.md
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/plans
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/repos
        - ${cache}/opencode
        - ~/.agents
        - ~/.opencode
      why: what its commands and skills read
  deny:
    - match: ${XDG_DATA_HOME:-~/.local/share}/opencode/log
      why: an agent's logs can hold keys
  grant:
    - match: ${XDG_DATA_HOME:-~/.local/share}/opencode/*auth.json*
      for: agent
      why: OpenCode's own login
    - match:
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/*.db*
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/storage
        - ${XDG_STATE_HOME:-~/.local/state}/opencode/prompt-*
      for: agent
      why: OpenCode's own transcripts
    - match:
        - ${XDG_CONFIG_HOME:-~/.config}/opencode/config.json
        - ${XDG_CONFIG_HOME:-~/.config}/opencode/opencode.json*
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/log
        - ~/.opencode/opencode.json*
      for: agent
      why: OpenCode's own settings and logs
    - match: ${XDG_DATA_HOME:-~/.local/share}/opencode/tool-output
      why: what the agent has put aside for its commands
  quiet:
    - {match: /, except: /*, why: "OpenCode lists it at its start, and carries on without"}
    - match: [/home/, /tmp/]
      except: [/home/*, /tmp/*]
      why: OpenCode lists these at its start, and carries on without
    - {match: ~/, except: ~/*, why: "OpenCode lists it at its start, and carries on without"}
    - match: ${XDG_CONFIG_HOME:-~/.config}/
      except: ${XDG_CONFIG_HOME:-~/.config}/*
      why: OpenCode lists it at its start, and carries on without

write:
  allow:
    - {match: ~/.local/, except: ~/.local/*, for: agent, why: "the directory alone, for a first launch"}
    - match: ${XDG_CONFIG_HOME:-~/.config}/
      except: ${XDG_CONFIG_HOME:-~/.config}/*
      for: agent
      why: the directory alone, for a first launch
    - match: ${XDG_CONFIG_HOME:-~/.config}/opencode/
      except: ${XDG_CONFIG_HOME:-~/.config}/opencode/*
      for: agent
      why: the directory alone, for a first launch
    - match: ${XDG_DATA_HOME:-~/.local/share}/
      except: ${XDG_DATA_HOME:-~/.local/share}/*
      for: agent
      why: the directory alone, for a first launch
    - match: ${XDG_DATA_HOME:-~/.local/share}/opencode/
      except: ${XDG_DATA_HOME:-~/.local/share}/opencode/*
      for: agent
      why: the directory alone, for a first launch
    - match: ${XDG_STATE_HOME:-~/.local/state}/
      except: ${XDG_STATE_HOME:-~/.local/state}/*
      for: agent
      why: the directory alone, for a first launch
    - match:
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/*.db*
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/*auth.json*
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/log
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/repos
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/storage
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/tool-output
        - ${XDG_STATE_HOME:-~/.local/state}/opencode
      for: agent
      why: OpenCode's state
    - match: ${XDG_DATA_HOME:-~/.local/share}/opentui
      for: agent
      why: the grammars with which its terminal UI colours code
    - match: ${cache}/opencode/bin
      why: its commands unpack ripgrep and language servers there, which run as commands too
  deny:
    - match:
        - ${tmp}/.*.node
        - ${tmp}/.*.so
        - ${cache}/opencode
        - ${tmp}/cache/opencode
        - ${tmp}/cordon-opencode.*
      except: ["${cache}/opencode/bin", "${tmp}/cache/opencode/bin"]
      why: the agent loads this, so a command could run as the agent
  grant:
    - match:
        - ${tmp}/.*.node
        - ${tmp}/.*.so
        - ${cache}/opencode
        - ${tmp}/cache/opencode
      for: agent
      why: OpenCode unpacks its libraries, and installs plugins, there
  quiet:
    - match: ${XDG_CONFIG_HOME:-~/.config}/opencode/.gitignore
      why: OpenCode carries on without it

undo:
  exclude:
    - ${XDG_CONFIG_HOME:-~/.config}/opencode/.gitignore
    - ${XDG_DATA_HOME:-~/.local/share}/opencode
    - ${XDG_DATA_HOME:-~/.local/share}/opentui
    - ${XDG_STATE_HOME:-~/.local/state}/opencode
  # A session writes these only if you open them.
  keep:
    - ${XDG_DATA_HOME:-~/.local/share}/opencode/worktree

connect:
  allow:
    - match: [api.opencode.ai:443, models.dev:443, models.opencode.ai:443, opencode.ai:443]
      for: agent
      why: OpenCode's API, login and list of models

env:
  allow: ["OPENCODE_*", XDG_CONFIG_HOME, XDG_DATA_HOME, XDG_STATE_HOME]
  grant:
    - match: OPENCODE_SERVER_PASSWORD
      why: without it, OpenCode's server would admit anyone
  set:
    # A session may not write programs or plugins that run outside it.
    OPENCODE_DISABLE_AUTOUPDATE: "1"
    XDG_CACHE_HOME: ${cache}
    # Bun would load compiled plugins from a cache that commands can write.
    BUN_RUNTIME_TRANSPILER_CACHE_PATH: "0"
