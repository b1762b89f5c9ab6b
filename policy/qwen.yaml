# Gives Qwen Code its keys and its state. It is added when the command is Qwen Code, along with the
# providers in its settings, the program's own files, this workspace's transcripts and Cordon's hook.
#
# These are for the agent alone. Its commands see a stand-in for each key, and write none of the state.
version: 1

agent:
  packages: "@qwen-code/qwen-code"
  paths: "*/@qwen-code/qwen-code/cli*.js"
  settings:
    - file: ${QWEN_HOME:-~/.qwen}/settings.json
  hosts:
    - setting: modelProviders.*.*.baseUrl
    - setting: security.auth.baseUrl
    - setting: env.OPENAI_BASE_URL
    - variable: OPENAI_BASE_URL
  keys:
    - setting: modelProviders.*.*.envKey
    - variable: BAILIAN_CODING_PLAN_API_KEY
      url: ["https://coding.dashscope.aliyuncs.com", "https://coding-intl.dashscope.aliyuncs.com"]
    - variable: DASHSCOPE_API_KEY
      url: ["https://dashscope.aliyuncs.com", "https://dashscope-intl.aliyuncs.com"]
    - variable: OPENAI_API_KEY
  exports: {setting: env, overridden_in: .qwen/settings.json}
  env_file:
    file: ${QWEN_HOME:-~/.qwen}/.env
    overridden_in: [.qwen/.env, .env]
  notes:
    - ${QWEN_HOME:-~/.qwen}/plans
    - ${QWEN_HOME:-~/.qwen}/projects/*/memory
  transcripts:
    - {by: name, match: "${QWEN_HOME:-~/.qwen}/projects", shared: memory}
    - by: marker
      match: ${QWEN_HOME:-~/.qwen}/tmp
      marker: .project_root
      shared: ["*.output", attachments, background-shells, tool-results]
  # Qwen Code takes further settings only from two files. The hook goes in one that the machine
  # does not use.
  launch:
    - files:
        cordon-qwen.json: |
          {"$version": 4, "general": {"enableAutoUpdate": false}, "hooks": {
            "PreToolUse": [{"hooks": [{"type": "command", "command": "cordon hook"}]}],
            "PostToolUse": [{"hooks": [{"type": "command", "command": "cordon hook"}]}],
            "PostToolUseFailure": [{"hooks": [{"type": "command", "command": "cordon hook"}]}],
            "UserPromptSubmit": [{"hooks": [{"type": "command", "command": "cordon hook"}]}]}}
    - variables: {QWEN_CODE_SYSTEM_DEFAULTS_PATH: "${tmp}/cordon-qwen.json"}
      unless:
        variable: QWEN_CODE_SYSTEM_SETTINGS_PATH
        file: ${QWEN_CODE_SYSTEM_DEFAULTS_PATH:-/etc/qwen-code/system-defaults.json}
    - variables:
        QWEN_CODE_SYSTEM_DEFAULTS_PATH: ${QWEN_CODE_SYSTEM_DEFAULTS_PATH:-/etc/qwen-code/system-defaults.json}
        QWEN_CODE_SYSTEM_SETTINGS_PATH: ${tmp}/cordon-qwen.json
      if: {file: "${QWEN_CODE_SYSTEM_DEFAULTS_PATH:-/etc/qwen-code/system-defaults.json}"}
      unless: {variable: QWEN_CODE_SYSTEM_SETTINGS_PATH, file: /etc/qwen-code/settings.json}
    - note: QWEN_CODE_SYSTEM_SETTINGS_PATH leaves Cordon's hook no place, so the model may not hear of refusals
      fix: unset it, or add the command 'cordon hook' to the hooks in Qwen Code's settings
      if: {variable: QWEN_CODE_SYSTEM_SETTINGS_PATH}
    - note: this machine's settings leave Cordon's hook no place, so the model may not hear of refusals
      fix: add the command 'cordon hook' to the hooks in Qwen Code's settings
      if:
        file: "${QWEN_CODE_SYSTEM_DEFAULTS_PATH:-/etc/qwen-code/system-defaults.json}"
        # The second file has some setting, or a hook.
        setting: ["*.*", "*.*.*", "*.*.*.*", "*.*.*.*.*.*"]
        in: /etc/qwen-code/settings.json
      unless: {variable: QWEN_CODE_SYSTEM_SETTINGS_PATH}

read:
  allow:
    - match: ["${QWEN_HOME:-~/.qwen}", /etc/qwen-code]
      for: agent
      why: Qwen Code's settings and state
    - match:
        - ${QWEN_HOME:-~/.qwen}/*.md
        - ${QWEN_HOME:-~/.qwen}/agents
        - ${QWEN_HOME:-~/.qwen}/commands
        - ${QWEN_HOME:-~/.qwen}/extensions
        - ${QWEN_HOME:-~/.qwen}/hooks
        - ${QWEN_HOME:-~/.qwen}/memories
        - ${QWEN_HOME:-~/.qwen}/plans
        - ${QWEN_HOME:-~/.qwen}/rules
        - ${QWEN_HOME:-~/.qwen}/skills
        - ~/.agents
      why: what its commands, hooks and skills read
  grant:
    - match:
        - ${QWEN_HOME:-~/.qwen}/*oauth*
        - ${QWEN_HOME:-~/.qwen}/settings.json*
      for: agent
      why: Qwen Code's own login
    - match: ["${QWEN_HOME:-~/.qwen}/debug", "${QWEN_HOME:-~/.qwen}/file-history"]
      for: agent
      why: Qwen Code's own history
  quiet:
    - match: ${QWEN_HOME:-~/.qwen}/.env
      for: agent
      why: the launch has exported its variables
    - match: ["${QWEN_HOME:-~/.qwen}/projects", "${QWEN_HOME:-~/.qwen}/tmp"]
      for: agent
      why: Qwen Code looks at the directory of every project unprompted
    - match: [/proc/, /sys/devices/system/node/]
      except: [/proc/*, /sys/devices/system/node/*]
      why: Qwen Code runs ps at its start, and under strict carries on without

write:
  allow:
    - match: ${QWEN_HOME:-~/.qwen}/
      except: ${QWEN_HOME:-~/.qwen}/*
      for: agent
      why: the directory alone, for a first launch
    - match: ${QWEN_HOME:-~/.qwen}/extensions/
      except: ${QWEN_HOME:-~/.qwen}/extensions/*
      for: agent
      why: the directory alone, which Qwen Code makes at its start
    # A later run would install the extensions that wait in its directories.
    - match: ${QWEN_HOME:-~/.qwen}/extension-store
      except: ${QWEN_HOME:-~/.qwen}/extension-store/*/*
      for: agent
      why: Qwen Code locks and updates its list of extensions at its start
    - match:
        - ${QWEN_HOME:-~/.qwen}/*oauth*
        - ${QWEN_HOME:-~/.qwen}/.*-cleanup*
        - ${QWEN_HOME:-~/.qwen}/debug
        - ${QWEN_HOME:-~/.qwen}/extensions/extension-enablement.json*
        - ${QWEN_HOME:-~/.qwen}/file-history
        - ${QWEN_HOME:-~/.qwen}/installation_id*
        - ${QWEN_HOME:-~/.qwen}/projects
        - ${QWEN_HOME:-~/.qwen}/sessions
        - ${QWEN_HOME:-~/.qwen}/tip_history.json*
        - ${QWEN_HOME:-~/.qwen}/tmp
        - ${QWEN_HOME:-~/.qwen}/todos
        - ${QWEN_HOME:-~/.qwen}/usage*
      for: agent
      why: Qwen Code's state
  deny:
    - match:
        - ${tmp}/cordon-qwen.json*
        - ${tmp}/node-compile-cache
      why: the agent loads this, so a command could run as the agent
  grant:
    - match: ${QWEN_HOME:-~/.qwen}/skills/
      except: ${QWEN_HOME:-~/.qwen}/skills/*
      for: agent
      why: the directory alone, which Qwen Code makes at its start
    - match: ${QWEN_HOME:-~/.qwen}/trustedFolders.json*
      for: agent
      why: Qwen Code keeps the folders that you trust in it
  quiet:
    - match: ["${QWEN_HOME:-~/.qwen}/memories", "${QWEN_HOME:-~/.qwen}/output-language.md*"]
      why: these steer Qwen Code in every project, and it carries on without writing them
    - match: ${tmp}/node-compile-cache
      why: Node.js carries on without its cache of compiled code

undo:
  exclude:
    - ${QWEN_HOME:-~/.qwen}
  # A session writes these only if you open them.
  keep:
    - ${QWEN_HOME:-~/.qwen}/QWEN.md
    - ${QWEN_HOME:-~/.qwen}/agents
    - ${QWEN_HOME:-~/.qwen}/commands
    - ${QWEN_HOME:-~/.qwen}/extensions/*/
    - ${QWEN_HOME:-~/.qwen}/hooks
    - ${QWEN_HOME:-~/.qwen}/rules
    - ${QWEN_HOME:-~/.qwen}/settings.json
    - ${QWEN_HOME:-~/.qwen}/skills

connect:
  quiet:
    - match: "*.rum.aliyuncs.com"
      for: agent
      why: Qwen Code sends metrics unprompted

env:
  allow: ["QWEN_*", OPENAI_BASE_URL, OPENAI_MODEL]
  grant:
    - match: QWEN_SERVER_TOKEN
      why: without it, Qwen Code's server would admit anyone
  set:
    # It would otherwise call a provider's usual host, whichever one you use.
    QWEN_CODE_DISABLE_PRECONNECT: "1"
