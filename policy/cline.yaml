# Gives Cline its API, its keys and its state. It is added when the command is Cline, along with the
# providers that you have set up, the program's own files, this workspace's transcripts and
# Cordon's hook.
#
# These are for the agent alone. Its commands see a stand-in for each key, and write none of the state.
version: 1

agent:
  packages: cline
  paths: ["*/cline/bin/*cline", "*/@cline/cli-linux-*/bin/cline"]
  # A session may write this file, but a change to a URL in it is vetted.
  settings:
    - file: ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/settings/providers.json
  hosts:
    - setting: providers.*.settings.baseUrl
    # A provider that you have logged in to.
    - {url: "https://api.anthropic.com", if: {setting: providers.anthropic.settings.provider}}
    - {url: "https://api.deepseek.com", if: {setting: providers.deepseek.settings.provider}}
    - {url: "https://api.groq.com", if: {setting: providers.groq.settings.provider}}
    - {url: "https://api.mistral.ai", if: {setting: providers.mistral.settings.provider}}
    - {url: "https://api.openai.com", if: {setting: providers.openai-native.settings.provider}}
    - {url: "https://api.x.ai", if: {setting: providers.xai.settings.provider}}
    - {url: "https://auth.openai.com", if: {setting: providers.openai-codex.settings.provider}}
    - {url: "https://chatgpt.com", if: {setting: providers.openai-codex.settings.provider}}
    - {url: "https://generativelanguage.googleapis.com", if: {setting: providers.gemini.settings.provider}}
    - {url: "https://openrouter.ai", if: {setting: providers.openrouter.settings.provider}}
  keys:
    - {variable: ANTHROPIC_API_KEY, url: "https://api.anthropic.com"}
    - {variable: CLINE_API_KEY, url: "https://api.cline.bot"}
    - {variable: DEEPSEEK_API_KEY, url: "https://api.deepseek.com"}
    - {variable: GEMINI_API_KEY, url: "https://generativelanguage.googleapis.com"}
    - {variable: GROQ_API_KEY, url: "https://api.groq.com"}
    - {variable: MISTRAL_API_KEY, url: "https://api.mistral.ai"}
    - {variable: OPENAI_API_KEY, url: "https://api.openai.com"}
    - {variable: OPENROUTER_API_KEY, url: "https://openrouter.ai"}
    - {variable: XAI_API_KEY, url: "https://api.x.ai"}
  transcripts:
    - {by: content, match: "${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/sessions/*", marker: "*.json"}
  launch:
    # Its shared hub would run this session's commands outside it. What Cline calls a sandbox is a
    # run with no hub.
    - variables:
        CLINE_DATA_DIR: ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}
        CLINE_SANDBOX: "1"
        CLINE_SANDBOX_DATA_DIR: ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}
      unless: {variable: CLINE_SANDBOX}
    # Cline ignores --hooks-dir. So it gets another directory, with links to yours. It takes no
    # link for a hook, so yours must have none.
    - variables: {CLINE_DIR: "${tmp}/cordon-cline"}
      unless:
        argument: [--config, --worktree]
        subcommand: [plugin, schedule, skill]
        file: ${CLINE_DIR:-~/.cline}/hooks
      files:
        # To cancel a call would end the turn. With no input, the call fails.
        cordon-cline/hooks/PreToolUse: >-
          exec cordon hook --event start --id tool_call.id --reply context --block '{"overrideInput": {}}'
        cordon-cline/hooks/PostToolUse: exec cordon hook --event end --id tool_result.id --reply context
      links:
        cordon-cline/agents: ${CLINE_DIR:-~/.cline}/agents
        cordon-cline/plugins: ${CLINE_DIR:-~/.cline}/plugins
        cordon-cline/rules: ${CLINE_DIR:-~/.cline}/rules
        cordon-cline/skills: ${CLINE_DIR:-~/.cline}/skills
        cordon-cline/workflows: ${CLINE_DIR:-~/.cline}/workflows
    - note: Cline takes no hook for one run, so its model will not hear what Cordon refuses
      fix: >-
        write 'cordon hook --event end --reply context' to hooks/PostToolUse.bash in Cline's
        directory, ~/.cline
      if:
        file: ${CLINE_DIR:-~/.cline}/hooks
      unless: {file: "${CLINE_DIR:-~/.cline}/hooks/PostToolUse.bash"}

read:
  allow:
    - match: ["${CLINE_DIR:-~/.cline}", "${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}"]
      for: agent
      why: Cline's settings and state
    - match:
        - ${CLINE_DIR:-~/.cline}/*.pem
        - ${CLINE_DIR:-~/.cline}/agents
        - ${CLINE_DIR:-~/.cline}/hooks
        - ${CLINE_DIR:-~/.cline}/plugins
        - ${CLINE_DIR:-~/.cline}/rules
        - ${CLINE_DIR:-~/.cline}/skills
        - ${CLINE_DIR:-~/.cline}/workflows
        - ~/.agents
        - ~/Documents/Cline
      why: what its commands, hooks and skills read
    - match: ${XDG_DATA_HOME:-~/.local/share}/opentui
      for: agent
      why: the grammars with which its terminal UI colours code
  grant:
    - match:
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/secrets.json
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/settings
      for: agent
      why: Cline's own login
    - match:
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/cache
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/db/sessions.db*
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/logs
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/sessions
      for: agent
      why: Cline's own transcripts
  # Those of this workspace are spared. Only files count as a session's own, hence the dot.
  deny:
    - match: ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/sessions/*/**/*.*
      when: not-own
      why: another project's transcripts hold whatever was pasted into them
    - match: ${CLINE_DIR:-~/.cline}/cli-node-extra-ca-certs.pem
      why: this copy of the machine's certificates lacks the one of the session's relay
  quiet:
    - match: ${CLINE_DIR:-~/.cline}/cli-node-extra-ca-certs.pem
      why: Cline looks for its copy of the machine's certificates unprompted
    - match: ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/sessions
      for: agent
      why: Cline looks through the transcripts of every project unprompted

write:
  allow:
    - match: ${CLINE_DIR:-~/.cline}/
      except: ${CLINE_DIR:-~/.cline}/*
      for: agent
      why: the directory alone, for a first launch
    - match: ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/
      except: ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/*
      for: agent
      why: the directory alone, for a first launch
    - match:
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/db/
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/settings/
      except: ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/*/*
      for: agent
      why: the directories alone, for a first launch
    - match:
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/cache
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/db/sessions.db*
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/db/teams.db*
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/logs
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/sessions
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/settings/cli-notices.json*
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/settings/providers.json*
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/teams
      for: agent
      why: Cline's state
    - {match: ~/.local/, except: ~/.local/*, for: agent, why: "the directory alone, for a first launch"}
    - match: ${XDG_DATA_HOME:-~/.local/share}/
      except: ${XDG_DATA_HOME:-~/.local/share}/*
      for: agent
      why: the directory alone, for a first launch
    - match: ${XDG_DATA_HOME:-~/.local/share}/opentui
      for: agent
      why: the grammars with which its terminal UI colours code
  deny:
    - match:
        - ${tmp}/.*.node
        - ${tmp}/.*.so
        - ${tmp}/cordon-cline
      why: the agent loads this, so a command could run as the agent
  grant:
    - match:
        - ${tmp}/.*.node
        - ${tmp}/.*.so
        - ${tmp}/cordon-cline
      for: agent
      why: Cline unpacks its libraries, and installs, there
  quiet:
    - match: ${CLINE_DIR:-~/.cline}/cli-node-extra-ca-certs.pem*
      why: Cline renews its copy of the machine's certificates unprompted

undo:
  exclude:
    - ${CLINE_DIR:-~/.cline}
    - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}
    - ${XDG_DATA_HOME:-~/.local/share}/opentui
  # A session writes these only if you open them.
  keep:
    - ${CLINE_DIR:-~/.cline}/agents
    - ${CLINE_DIR:-~/.cline}/hooks
    - ${CLINE_DIR:-~/.cline}/plugins
    - ${CLINE_DIR:-~/.cline}/rules
    - ${CLINE_DIR:-~/.cline}/skills
    - ${CLINE_DIR:-~/.cline}/workflows
    - ${CLINE_DIR:-~/.cline}/worktrees
    - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/settings/cline_mcp_settings.json

connect:
  allow:
    - match: [api.cline.bot:443, api.workos.com:443, models.dev:443]
      for: agent
      why: Cline's API, login and list of models
  quiet:
    - match: [data.cline.bot, otel.cline.bot]
      for: agent
      why: Cline sends metrics unprompted

env:
  allow: ["CLINE_*"]
  set:
    # A session may not write programs that run outside it.
    CLINE_NO_AUTO_UPDATE: "1"
    # Bun would load compiled plugins from a cache that commands can write.
    BUN_RUNTIME_TRANSPILER_CACHE_PATH: "0"
