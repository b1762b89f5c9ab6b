# Gives OpenCode its API, its keys and its state. It is added when the command is OpenCode, along
# with the providers that you have set up, the program's own files and Cordon's hook.
#
# Not protected: its commands can read its credentials and write its state. One database holds the
# transcripts of all projects.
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
    # A provider whose key is in the environment.
    - {url: "https://api.anthropic.com", if: {variable: ANTHROPIC_API_KEY}}
    - {url: "https://api.deepseek.com", if: {variable: DEEPSEEK_API_KEY}}
    - {url: "https://api.groq.com", if: {variable: GROQ_API_KEY}}
    - {url: "https://api.mistral.ai", if: {variable: MISTRAL_API_KEY}}
    - {url: "https://api.openai.com", if: {variable: OPENAI_API_KEY}}
    - {url: "https://api.x.ai", if: {variable: XAI_API_KEY}}
    - {url: "https://generativelanguage.googleapis.com", if: {variable: [GEMINI_API_KEY, GOOGLE_GENERATIVE_AI_API_KEY]}}
    - {url: "https://openrouter.ai", if: {variable: OPENROUTER_API_KEY}}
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
    - setting: provider.*.options.apiKey
    - setting: provider.*.env.*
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

          export const Cordon = async () => {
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
              "tool.execute.before": async ({ callID, sessionID }) => {
                open.set(callID, sessionID);
                await hook("start", { tool_use_id: callID });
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
        - ${cache}/opencode
        - ~/.agents
        - ~/.opencode
        - /etc/opencode
      why: OpenCode's settings and state
  grant:
    - match: ${XDG_DATA_HOME:-~/.local/share}/opencode/*auth.json*
      why: OpenCode's own login
    - match:
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/*.db*
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/storage
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/tool-output
        - ${XDG_STATE_HOME:-~/.local/state}/opencode/prompt-*
      why: OpenCode's own transcripts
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
    - {match: ~/.local/, except: ~/.local/*, why: "the directory alone, for a first launch"}
    - match: ${XDG_CONFIG_HOME:-~/.config}/
      except: ${XDG_CONFIG_HOME:-~/.config}/*
      why: the directory alone, for a first launch
    - match: ${XDG_CONFIG_HOME:-~/.config}/opencode/
      except: ${XDG_CONFIG_HOME:-~/.config}/opencode/*
      why: the directory alone, for a first launch
    - match: ${XDG_DATA_HOME:-~/.local/share}/
      except: ${XDG_DATA_HOME:-~/.local/share}/*
      why: the directory alone, for a first launch
    - match: ${XDG_DATA_HOME:-~/.local/share}/opencode/
      except: ${XDG_DATA_HOME:-~/.local/share}/opencode/*
      why: the directory alone, for a first launch
    - match: ${XDG_STATE_HOME:-~/.local/state}/
      except: ${XDG_STATE_HOME:-~/.local/state}/*
      why: the directory alone, for a first launch
    - match:
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/*.db*
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/*auth.json*
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/log
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/plans
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/repos
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/storage
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/tool-output
        - ${XDG_STATE_HOME:-~/.local/state}/opencode
        - ${cache}/opencode
      why: OpenCode's state
    - match: ${XDG_DATA_HOME:-~/.local/share}/opentui
      why: the grammars with which its terminal UI colours code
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
      why: OpenCode's API, login and list of models

env:
  allow: ["OPENCODE_*", XDG_CONFIG_HOME, XDG_DATA_HOME, XDG_STATE_HOME]
  grant:
    - match:
        - ANTHROPIC_API_KEY
        - DEEPSEEK_API_KEY
        - GEMINI_API_KEY
        - GOOGLE_GENERATIVE_AI_API_KEY
        - GROQ_API_KEY
        - MISTRAL_API_KEY
        - OPENAI_API_KEY
        - OPENCODE_API_KEY
        - OPENROUTER_API_KEY
        - XAI_API_KEY
      why: the key of one of OpenCode's providers
    - match: OPENCODE_SERVER_PASSWORD
      why: without it, OpenCode's server would admit anyone
  set:
    # A session may not write programs or plugins that run outside it.
    OPENCODE_DISABLE_AUTOUPDATE: "1"
    XDG_CACHE_HOME: ${cache}
