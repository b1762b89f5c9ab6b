# Gives Codex its API, its key and its state. It is added when the command is Codex, along with the
# provider that config.toml selects, the program's own files, Cordon's hook, and an answer to the
# trust dialog.
#
# These are for the agent alone. Its commands see a stand-in for the key, and write none of the state.
version: 1

agent:
  packages: "@openai/codex"
  paths: ["*/codex/bin/codex.js", "*/codex-x86_64-unknown-linux-*", "*/codex-aarch64-unknown-linux-*"]
  programs: "*/codex-acp-linux-*/bin/codex-acp"
  settings:
    - values: {model_provider: openai}
    - file: ${CODEX_HOME:-~/.codex}/config.toml
    - {file: "${CODEX_HOME:-~/.codex}/${value}.config.toml", option: [-p, --profile]}
    - option: [-c, --config]
  hosts:
    - setting: model_providers.<model_provider>.base_url
    - {setting: openai_base_url, if: {setting: model_provider, is: openai}}
  keys:
    - {variable: [CODEX_API_KEY, OPENAI_API_KEY], url: "https://api.openai.com"}
    - {setting: model_providers.<model_provider>.env_key, url: []}
    - variable: CODEX_ACCESS_TOKEN
      url: ["https://auth.openai.com", "https://chatgpt.com"]
      if: {variable: CODEX_ACCESS_TOKEN, is: "at-*"}
  env_file: {file: "${CODEX_HOME:-~/.codex}/.env", like: shell, except: "CODEX_*"}
  transcripts:
    - by: content
      match:
        - ${CODEX_HOME:-~/.codex}/sessions/*/*/*/rollout-*
        - ${CODEX_HOME:-~/.codex}/archived_sessions/rollout-*
  # Each is a -c, which every version takes. Versions refuse an option that they do not know.
  launch:
    # The shared daemon would run this session's commands outside it.
    - arguments: [-c, features.daemon_auto_start=false]
      unless: {argument: [--no-daemon, --strict-config]}
    # The trust dialog would end in a write to config.toml, so these two answer it.
    - arguments: [-c, 'projects={${quoted_workspace}={trust_level="trusted"}}']
      unless: {base: strict, setting: "projects.${workspace}.trust_level"}
    - arguments: [-c, 'projects={${quoted_workspace}={trust_level="untrusted"}}']
      if: {base: strict}
      unless: {setting: "projects.${workspace}.trust_level"}
    - note: Codex keeps its login in the desktop's keyring, which a session cannot reach
      fix: set cli_auth_credentials_store = "file" in its config.toml, and run 'codex login' again
      if: {setting: cli_auth_credentials_store, is: keyring}
      unless: {variable: [CODEX_ACCESS_TOKEN, CODEX_API_KEY]}
    - note: Codex may have its login in the desktop's keyring, which a session cannot reach
      fix: run 'cordon run -- codex login', which saves one in a file
      if: {setting: cli_auth_credentials_store, is: auto}
      unless: {variable: [CODEX_ACCESS_TOKEN, CODEX_API_KEY], file: "${CODEX_HOME:-~/.codex}/auth.json"}
    - note: Codex does not get CODEX_ACCESS_TOKEN, because it reads a private key in this kind of token, and would hand that to its commands
      fix: save it as a login, with 'printenv CODEX_ACCESS_TOKEN | codex login --with-access-token'
      if: {variable: CODEX_ACCESS_TOKEN}
      unless: {variable: CODEX_ACCESS_TOKEN, is: "at-*"}
    # Codex skips a hook unless it has that hook's sum. The last setting trusts these three alone.
    - arguments:
        - -c
        - hooks.PreToolUse=[{hooks=[{type="command",command="cordon hook"}]}]
        - -c
        - hooks.PostToolUse=[{hooks=[{type="command",command="cordon hook"}]}]
        - -c
        - hooks.UserPromptSubmit=[{hooks=[{type="command",command="cordon hook"}]}]
        - -c
        - >-
          hooks.state={
          "/<session-flags>/config.toml:pre_tool_use:0:0"={trusted_hash=
          "sha256:d87558b5ac8ecd665a3ad99e4e89a1eb1e09fc4359d26de4b67286e74516c0a9"},
          "/<session-flags>/config.toml:post_tool_use:0:0"={trusted_hash=
          "sha256:ba3fdc4307a55fce9381570c683f72a639f6bd90bbabf50a57d3d0ec632ed3ad"},
          "/<session-flags>/config.toml:user_prompt_submit:0:0"={trusted_hash=
          "sha256:1f197534d7de10b8f36fb51f8f12d4fc4bc2757734a424d328ea919d6db277ad"}}

read:
  allow:
    - match: ["${CODEX_HOME:-~/.codex}", /etc/codex]
      for: agent
      why: Codex's settings and state
    - match:
        - ${CODEX_HOME:-~/.codex}/*.js
        - ${CODEX_HOME:-~/.codex}/*.md
        - ${CODEX_HOME:-~/.codex}/*.py
        - ${CODEX_HOME:-~/.codex}/*.sh
        - ${CODEX_HOME:-~/.codex}/generated_images
        - ${CODEX_HOME:-~/.codex}/hooks
        - ${CODEX_HOME:-~/.codex}/memories
        - ${CODEX_HOME:-~/.codex}/plugins
        - ${CODEX_HOME:-~/.codex}/shell_snapshots
        - ${CODEX_HOME:-~/.codex}/skills
        - ${CODEX_HOME:-~/.codex}/tmp
        - ~/.agents
        - /etc/codex/skills
      why: what its commands, hooks and skills read
    - match: /tmp/codex-daemon-*/
      except: /tmp/codex-daemon-*/*
      why: the directory alone, which Codex's sandbox hides
  grant:
    - match: ["${CODEX_HOME:-~/.codex}/auth.json*", "${CODEX_HOME:-~/.codex}/.credentials.json*"]
      for: agent
      why: Codex's own login
    - match:
        - ${CODEX_HOME:-~/.codex}/archived_sessions
        - ${CODEX_HOME:-~/.codex}/history.jsonl*
        - ${CODEX_HOME:-~/.codex}/sessions
      for: agent
      why: Codex's own transcripts
    - match:
        - ${CODEX_HOME:-~/.codex}/*.sqlite*
        - ${CODEX_HOME:-~/.codex}/*config.toml*
        - ${CODEX_HOME:-~/.codex}/log
        - ${CODEX_HOME:-~/.codex}/secrets
      for: agent
      why: Codex's own settings and logs
  deny:
    - match: ["${CODEX_HOME:-~/.codex}/*.sqlite*", "${CODEX_HOME:-~/.codex}/log"]
      why: an agent's logs can hold keys
    - match: ${CODEX_HOME:-~/.codex}/shell_snapshots/*
      when: not-own
      why: it can hold another run's keys
    # Those of this workspace are spared.
    - match:
        - ${CODEX_HOME:-~/.codex}/archived_sessions/rollout-*
        - ${CODEX_HOME:-~/.codex}/sessions/*/*/*/rollout-*
      when: not-own
      why: another project's transcripts hold whatever was pasted into them
  quiet:
    - match: ${CODEX_HOME:-~/.codex}/.env
      for: agent
      why: the launch has exported its variables
    - match: ${CODEX_HOME:-~/.codex}/shell_snapshots
      for: agent
      why: Codex clears away the snapshots of other runs unprompted
    - match: ["${CODEX_HOME:-~/.codex}/archived_sessions", "${CODEX_HOME:-~/.codex}/sessions"]
      for: agent
      why: Codex looks through the transcripts of every project unprompted
    - match: [~/.bash_login, ~/.bash_profile, ~/.bashrc, ~/.profile, ~/.zprofile, ~/.zshenv, ~/.zshrc]
      why: under strict, its shell starts without your settings
    - {match: ~/, except: ~/*, why: zsh lists it at the start}

write:
  allow:
    - match: ${CODEX_HOME:-~/.codex}/
      except: ${CODEX_HOME:-~/.codex}/*
      for: agent
      why: the directory alone, for a first launch
    - match: ${CODEX_HOME:-~/.codex}/skills/
      except: ${CODEX_HOME:-~/.codex}/skills/*
      for: agent
      why: the directory alone, for the skills that Codex ships
    - match: ${CODEX_HOME:-~/.codex}/memories/
      except: ${CODEX_HOME:-~/.codex}/memories/*
      for: agent
      why: the directory alone, without which older versions do not start
    - match: /tmp/codex-daemon-*/
      except: /tmp/codex-daemon-*/*
      why: the directory alone, which Codex's sandbox hides
    - match:
        - ${CODEX_HOME:-~/.codex}/*.sqlite*
        - ${CODEX_HOME:-~/.codex}/.auth-*
        - ${CODEX_HOME:-~/.codex}/.credentials.json*
        - ${CODEX_HOME:-~/.codex}/.sandbox_migration
        - ${CODEX_HOME:-~/.codex}/archived_sessions
        - ${CODEX_HOME:-~/.codex}/auth.json*
        - ${CODEX_HOME:-~/.codex}/auth.lock
        - ${CODEX_HOME:-~/.codex}/cache
        - ${CODEX_HOME:-~/.codex}/history.jsonl*
        - ${CODEX_HOME:-~/.codex}/installation_id
        - ${CODEX_HOME:-~/.codex}/log
        - ${CODEX_HOME:-~/.codex}/models_cache.json
        - ${CODEX_HOME:-~/.codex}/session_index.jsonl*
        - ${CODEX_HOME:-~/.codex}/sessions
        - ${CODEX_HOME:-~/.codex}/slash_command_usage*
        - ${CODEX_HOME:-~/.codex}/thread-writer-locks
        - ${CODEX_HOME:-~/.codex}/tui-thread-reference-capabilities
        - ${CODEX_HOME:-~/.codex}/version.json
      for: agent
      why: Codex's state
  deny:
    - match:
        - ${CODEX_HOME:-~/.codex}/.tmp*
        - ${CODEX_HOME:-~/.codex}/shell_snapshots
        - ${CODEX_HOME:-~/.codex}/skills/.system
        - ${CODEX_HOME:-~/.codex}/tmp
      why: Codex runs this, also in later runs
  grant:
    - match:
        - ${CODEX_HOME:-~/.codex}/.tmp*
        - ${CODEX_HOME:-~/.codex}/shell_snapshots
        - ${CODEX_HOME:-~/.codex}/skills/.system
        - ${CODEX_HOME:-~/.codex}/tmp
      for: agent
      why: Codex's state

# Its own attempt is a command too, and would raise a request for github.com at every launch.
command:
  deny:
    - match: git ls-remote https://github.com/openai/plugins.git
      why: Codex looks for plugins unprompted
  quiet:
    - git ls-remote https://github.com/openai/plugins.git

undo:
  exclude:
    - ${CODEX_HOME:-~/.codex}
  # A session writes these only if you open them.
  keep:
    - ${CODEX_HOME:-~/.codex}/*config.toml
    - ${CODEX_HOME:-~/.codex}/AGENTS.md
    - ${CODEX_HOME:-~/.codex}/agents
    - ${CODEX_HOME:-~/.codex}/hooks.json
    - ${CODEX_HOME:-~/.codex}/rules

connect:
  allow:
    - match: [api.openai.com:443, auth.openai.com:443, chatgpt.com:443]
      for: agent
      why: Codex's API and login
  quiet:
    - match: [ab.chatgpt.com, api.github.com, github.com, raw.githubusercontent.com]
      for: agent
      why: Codex sends metrics, and looks for updates and plugins, unprompted
    - match: unix:/tmp/tmux-*
      why: Codex reads the options of tmux unprompted

env:
  allow: ["CODEX_*", "OPENAI_*"]
