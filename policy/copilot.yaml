# Gives GitHub Copilot CLI its API, its token and its state. It is added when the command is Copilot
# CLI, along with the host of COPILOT_PROVIDER_BASE_URL, the program's own files, this workspace's
# transcripts and Cordon's hook.
#
# These are for the agent alone. Its commands see a stand-in for the token, and write none of the state.
version: 1

agent:
  common_names: copilot
  packages: "@github/copilot"
  paths: ["*/@github/copilot/npm-loader.js", "*/@github/copilot-linux*/copilot"]
  hosts:
    - variable: COPILOT_PROVIDER_BASE_URL
    - {url: "https://github.com", if: {subcommand: login}}
  keys:
    - variable: COPILOT_GITHUB_TOKEN
    - {variable: [COPILOT_PROVIDER_API_KEY, COPILOT_PROVIDER_BEARER_TOKEN], url: []}
  notes:
    - ${COPILOT_HOME:-~/.copilot}/session-state/*/files
    - ${COPILOT_HOME:-~/.copilot}/session-state/*/plan.md
    - ${COPILOT_HOME:-~/.copilot}/session-state/*/research
  transcripts:
    - {by: content, match: "${COPILOT_HOME:-~/.copilot}/session-state/*", marker: events.jsonl}
  launch:
    - variables: {XDG_CACHE_HOME: "${tmp}/cache"}
      note: Copilot CLI unpacks its program at its start, and strict runs nothing that a session has written
      fix: if it does not start, pass --allow-exec '${tmp}'
      if: {base: strict}
    - note: Copilot CLI keeps its login in the desktop's keyring, which a session cannot reach
      fix: set COPILOT_GITHUB_TOKEN, or run 'cordon run -- copilot login' and let it save to a file
      if: {setting: lastLoggedInUser.login, in: "${COPILOT_HOME:-~/.copilot}/config.json"}
      unless:
        subcommand: login
        variable: [COPILOT_GITHUB_TOKEN, COPILOT_PROVIDER_BASE_URL]
        setting: [authTokens.*, authTokens.*.*, copilotTokens.*]
        in: ${COPILOT_HOME:-~/.copilot}/config.json
    # Most previews refuse to start with this option.
    - arguments: [--plugin-dir, "${tmp}/cordon-copilot"]
      unless: {setting: version, is: "0.*", in: "${program_directory}/package.json"}
      files:
        cordon-copilot/plugin.json: '{"name": "cordon", "hooks": "hooks.json"}'
        cordon-copilot/hooks.json: |
          {"version": 1, "hooks": {
            "preToolUse": [{"type": "command", "bash":
              "cordon hook --event check --reply permissionDecisionReason --block '{\"permissionDecision\": \"deny\"}'"}],
            "postToolUse": [
              {"type": "command", "bash": "cordon hook --event end --reply additionalContext"}],
            "postToolUseFailure": [
              {"type": "command", "bash": "cordon hook --event end --reply additionalContext"}],
            "userPromptSubmitted": [{"type": "command", "bash": "cordon hook --event prompt"}]}}

read:
  allow:
    - match: ${COPILOT_HOME:-~/.copilot}
      for: agent
      why: Copilot CLI's settings and state
    - match:
        - ${COPILOT_HOME:-~/.copilot}/*.md
        - ${COPILOT_HOME:-~/.copilot}/agents
        - ${COPILOT_HOME:-~/.copilot}/extensions
        - ${COPILOT_HOME:-~/.copilot}/hooks
        - ${COPILOT_HOME:-~/.copilot}/installed-plugins
        - ${COPILOT_HOME:-~/.copilot}/instructions
        - ${COPILOT_HOME:-~/.copilot}/skills
        - ${cache}/copilot
        - ~/.agents
      why: what its commands, hooks and skills read
  grant:
    - match:
        - ${COPILOT_HOME:-~/.copilot}/config.json*
        - ${COPILOT_HOME:-~/.copilot}/mcp-oauth-config
        - ${COPILOT_HOME:-~/.copilot}/mcp-secrets
      for: agent
      why: Copilot CLI's own login
    - match:
        - ${COPILOT_HOME:-~/.copilot}/command-history-state*
        - ${COPILOT_HOME:-~/.copilot}/session-state
        - ${COPILOT_HOME:-~/.copilot}/session-store.db*
      for: agent
      why: Copilot CLI's own transcripts
    - match:
        - ${COPILOT_HOME:-~/.copilot}/logs
        - ${COPILOT_HOME:-~/.copilot}/mcp-config.json
        - ${COPILOT_HOME:-~/.copilot}/settings.json
      for: agent
      why: Copilot CLI's own settings and logs
    - match: ${COPILOT_HOME:-~/.copilot}/session-state/*/files
      why: what the agent has put aside for its commands
  deny:
    - match:
        - ${COPILOT_HOME:-~/.copilot}/logs
        - ${COPILOT_HOME:-~/.copilot}/settings.json
      why: an agent's settings and logs can hold keys
    # Those of this workspace are spared. Only files count as a session's own, hence the dot.
    - match: ${COPILOT_HOME:-~/.copilot}/session-state/*-*-*-*-*/**/*.*
      when: not-own
      why: another project's transcripts hold whatever was pasted into them
  quiet:
    - match: ${COPILOT_HOME:-~/.copilot}/session-state
      for: agent
      why: Copilot CLI looks through the transcripts of every project unprompted
    - match: [/proc/, /sys/devices/system/node/]
      except: [/proc/*, /sys/devices/system/node/*]
      why: Copilot CLI runs pgrep unprompted, and under strict carries on without
    - match: /proc/*/stat
      why: Copilot CLI looks at the processes above it unprompted

write:
  allow:
    - match: ${COPILOT_HOME:-~/.copilot}/
      except: ${COPILOT_HOME:-~/.copilot}/*
      for: agent
      why: the directory alone, for a first launch
    - match:
        - ${COPILOT_HOME:-~/.copilot}/ide/
        - ${COPILOT_HOME:-~/.copilot}/installed-plugins/
        - ${COPILOT_HOME:-~/.copilot}/servers/
      except: ${COPILOT_HOME:-~/.copilot}/*/*
      for: agent
      why: the directories alone, which Copilot CLI makes at its start
    - match:
        - ${COPILOT_HOME:-~/.copilot}/*-sessions-state*
        - ${COPILOT_HOME:-~/.copilot}/*.lock
        - ${COPILOT_HOME:-~/.copilot}/command-history-state*
        - ${COPILOT_HOME:-~/.copilot}/config.json.*
        - ${COPILOT_HOME:-~/.copilot}/logs
        - ${COPILOT_HOME:-~/.copilot}/mcp-oauth-config
        - ${COPILOT_HOME:-~/.copilot}/plugin-data
        - ${COPILOT_HOME:-~/.copilot}/session-state
        - ${COPILOT_HOME:-~/.copilot}/session-store.db*
      for: agent
      why: Copilot CLI's state
  deny:
    - match:
        - ${tmp}/cache/copilot
        - ${tmp}/cordon-copilot
        - ${tmp}/node-compile-cache
        - ${cache}/copilot
      why: the agent loads this, so a command could run as the agent
  grant:
    - match: ["${cache}/copilot", "${tmp}/cache/copilot"]
      for: agent
      why: Copilot CLI unpacks its program there
    - match: ${COPILOT_HOME:-~/.copilot}/config.json
      for: agent
      why: Copilot CLI keeps its login and the folders that you trust in it
  quiet:
    - match: ${tmp}/node-compile-cache
      why: Node.js carries on without its cache of compiled code

command:
  deny:
    - match: copilot --binary-version
      why: Copilot CLI has this command unpack its program, and otherwise does that itself
  quiet:
    - copilot --binary-version

undo:
  exclude:
    - ${COPILOT_HOME:-~/.copilot}
  # A session writes these only if you open them.
  keep:
    - ${COPILOT_HOME:-~/.copilot}/*-config.json
    - ${COPILOT_HOME:-~/.copilot}/*instructions*
    - ${COPILOT_HOME:-~/.copilot}/agents
    - ${COPILOT_HOME:-~/.copilot}/extensions
    - ${COPILOT_HOME:-~/.copilot}/hooks
    - ${COPILOT_HOME:-~/.copilot}/settings.json
    - ${COPILOT_HOME:-~/.copilot}/skills

connect:
  allow:
    - match: ["*.githubcopilot.com:443", api.github.com:443]
      for: agent
      why: Copilot's API and login
  quiet:
    - match:
        - cafe.github.com
        - collector.github.com
        - copilot-telemetry.githubusercontent.com
        - default.exp-tas.com
      for: agent
      why: Copilot CLI sends metrics unprompted
    - match: unix:/run/user/*/bus
      why: Copilot CLI looks for the desktop's keyring unprompted
    - match: unix:/tmp/tmux-*
      why: Copilot CLI reads the options of tmux unprompted

env:
  allow: ["COPILOT_*", GH_HOST]
  set:
    # A session may not write programs that run outside it.
    COPILOT_AUTO_UPDATE: "false"
    XDG_CACHE_HOME: ${cache}
