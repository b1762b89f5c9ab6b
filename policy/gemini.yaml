# Gives Gemini CLI its API, its key and its state. It is added when the command is Gemini CLI,
# along with the host of GOOGLE_GEMINI_BASE_URL, the program's own files and this workspace's transcripts.
#
# These are for the agent alone. Its commands see a stand-in for the key, and write none of the state.
version: 1

agent:
  packages: "@google/gemini-cli"
  paths: "*/@google/gemini-cli/*/gemini.js"
  settings:
    - file: ${GEMINI_CLI_HOME:-~}/.gemini/settings.json
  hosts:
    - variable: GOOGLE_GEMINI_BASE_URL
  keys:
    - {variable: [GEMINI_API_KEY, GOOGLE_API_KEY], url: "https://generativelanguage.googleapis.com"}
    - {variable: GEMINI_CLI_CUSTOM_HEADERS, headers: ",\n"}
  env_file:
    file: ${GEMINI_CLI_HOME:-~}/.gemini/.env
    overridden_in: [.gemini/.env, .env]
  notes:
    - ${GEMINI_CLI_HOME:-~}/.gemini/tmp/*/*/plans
    - ${GEMINI_CLI_HOME:-~}/.gemini/tmp/*/memory
    - ${GEMINI_CLI_HOME:-~}/.gemini/tmp/*/plans
  transcripts:
    - by: marker
      match: ["${GEMINI_CLI_HOME:-~}/.gemini/history", "${GEMINI_CLI_HOME:-~}/.gemini/tmp"]
      marker: .project_root
      shared: [images, memory, plans, "*/plans", tool-outputs]
  launch:
    - note: Gemini CLI may have its key in the desktop's keyring, which a session cannot reach
      fix: set GEMINI_API_KEY, or enter the key once more when it asks, which saves it in a file
      if: {setting: security.auth.selectedType, is: gemini-api-key}
      unless:
        variable: GEMINI_API_KEY
        file: ${GEMINI_CLI_HOME:-~}/.gemini/gemini-credentials.json
    # Gemini CLI takes further settings only from two files, which root must own. The hook goes in
    # one that the machine does not use, along with an end to looking for updates on npm.
    - variables: {GEMINI_CLI_SYSTEM_DEFAULTS_PATH: "${shipped}/gemini-settings.json"}
      unless:
        variable: GEMINI_CLI_SYSTEM_SETTINGS_PATH
        file: ${GEMINI_CLI_SYSTEM_DEFAULTS_PATH:-/etc/gemini-cli/system-defaults.json}
    - variables:
        GEMINI_CLI_SYSTEM_DEFAULTS_PATH: ${GEMINI_CLI_SYSTEM_DEFAULTS_PATH:-/etc/gemini-cli/system-defaults.json}
        GEMINI_CLI_SYSTEM_SETTINGS_PATH: ${shipped}/gemini-settings.json
      if: {file: "${GEMINI_CLI_SYSTEM_DEFAULTS_PATH:-/etc/gemini-cli/system-defaults.json}"}
      unless: {variable: GEMINI_CLI_SYSTEM_SETTINGS_PATH, file: /etc/gemini-cli/settings.json}
    - note: GEMINI_CLI_SYSTEM_SETTINGS_PATH leaves Cordon's hook no place, so the model may not hear of refusals
      fix: unset it, or add the command 'cordon hook' to the hooks in Gemini CLI's settings
      if: {variable: GEMINI_CLI_SYSTEM_SETTINGS_PATH}
    - note: this machine's settings leave Cordon's hook no place, so the model may not hear of refusals
      fix: add the command 'cordon hook' to the hooks in Gemini CLI's settings
      if:
        file: "${GEMINI_CLI_SYSTEM_DEFAULTS_PATH:-/etc/gemini-cli/system-defaults.json}"
        # The second file has some setting, or a hook.
        setting: ["*.*", "*.*.*", "*.*.*.*", "*.*.*.*.*.*"]
        in: /etc/gemini-cli/settings.json
      unless: {variable: GEMINI_CLI_SYSTEM_SETTINGS_PATH}

read:
  allow:
    - match: ["${GEMINI_CLI_HOME:-~}/.gemini", /etc/gemini-cli]
      for: agent
      why: Gemini CLI's settings and state
    - match:
        - ${GEMINI_CLI_HOME:-~}/.gemini/*.md
        - ${GEMINI_CLI_HOME:-~}/.gemini/agents
        - ${GEMINI_CLI_HOME:-~}/.gemini/commands
        - ${GEMINI_CLI_HOME:-~}/.gemini/extensions
        - ${GEMINI_CLI_HOME:-~}/.gemini/hooks
        - ${GEMINI_CLI_HOME:-~}/.gemini/skills
        - ~/.agents
      why: what its commands, hooks and skills read
  grant:
    - match:
        - ${GEMINI_CLI_HOME:-~}/.gemini/*-credentials.json*
        - ${GEMINI_CLI_HOME:-~}/.gemini/*oauth*.json*
      for: agent
      why: Gemini CLI's own login
    - match: ${GEMINI_CLI_HOME:-~}/.gemini/settings.json*
      for: agent
      why: Gemini CLI's own settings
  quiet:
    - match: ${GEMINI_CLI_HOME:-~}/.gemini/.env
      for: agent
      why: the launch has exported its variables
    - match: ["${GEMINI_CLI_HOME:-~}/.gemini/history", "${GEMINI_CLI_HOME:-~}/.gemini/tmp"]
      for: agent
      why: Gemini CLI looks at the directory of every project unprompted

write:
  allow:
    - match: ${GEMINI_CLI_HOME:-~}/.gemini/
      except: ${GEMINI_CLI_HOME:-~}/.gemini/*
      for: agent
      why: the directory alone, for a first launch
    - match:
        - ${GEMINI_CLI_HOME:-~}/.gemini/*-credentials.json*
        - ${GEMINI_CLI_HOME:-~}/.gemini/*oauth*.json*
        - ${GEMINI_CLI_HOME:-~}/.gemini/.state.json.*
        - ${GEMINI_CLI_HOME:-~}/.gemini/google_accounts.json
        - ${GEMINI_CLI_HOME:-~}/.gemini/history
        - ${GEMINI_CLI_HOME:-~}/.gemini/installation_id
        - ${GEMINI_CLI_HOME:-~}/.gemini/projects.json*
        - ${GEMINI_CLI_HOME:-~}/.gemini/state.json*
        - ${GEMINI_CLI_HOME:-~}/.gemini/tmp
      for: agent
      why: Gemini CLI's state
  grant:
    - match: ${GEMINI_CLI_HOME:-~}/.gemini/trustedFolders.json*
      for: agent
      why: Gemini CLI keeps the folders that you trust in it
  quiet:
    - match: ${GEMINI_CLI_HOME:-~}/.gemini/.settings.json.*
      why: it would become Gemini CLI's settings, which are closed

undo:
  exclude:
    - ${GEMINI_CLI_HOME:-~}/.gemini
  # A session writes these only if you open them.
  keep:
    - ${GEMINI_CLI_HOME:-~}/.gemini/GEMINI.md
    - ${GEMINI_CLI_HOME:-~}/.gemini/settings.json

connect:
  allow:
    - match:
        - cloudcode-pa.googleapis.com:443
        - generativelanguage.googleapis.com:443
        - oauth2.googleapis.com:443
        - www.googleapis.com:443
      for: agent
      why: Gemini CLI's API and login
  quiet:
    - match: play.googleapis.com
      for: agent
      why: Gemini CLI sends metrics unprompted

env:
  allow: ["GEMINI_*", GOOGLE_CLOUD_PROJECT, GOOGLE_GEMINI_BASE_URL]
  set:
    # The desktop's keyring is behind D-Bus, which leads out of a session.
    GEMINI_FORCE_FILE_STORAGE: "true"
