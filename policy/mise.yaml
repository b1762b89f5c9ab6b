# Lets the shims of mise run the tools that it has installed. It is added when an agent starts through
# mise. It lets nothing be installed.
version: 1

read:
  allow:
    - match:
        - ${MISE_CONFIG_DIR:-${XDG_CONFIG_HOME:-~/.config}/mise}
        - ${MISE_DATA_DIR:-${XDG_DATA_HOME:-~/.local/share}/mise}
        - ${MISE_STATE_DIR:-${XDG_STATE_HOME:-~/.local/state}/mise}
        - ~/.tool-versions
      why: the settings and the tools of mise
  quiet:
    - match: ${MISE_CACHE_DIR:-${XDG_CACHE_HOME:-~/.cache}/mise}
      why: mise carries on without its cache

write:
  quiet:
    - match:
        - ${MISE_CACHE_DIR:-${XDG_CACHE_HOME:-~/.cache}/mise}
        - ${MISE_DATA_DIR:-${XDG_DATA_HOME:-~/.local/share}/mise}/migrations
        - ${MISE_STATE_DIR:-${XDG_STATE_HOME:-~/.local/state}/mise}
      why: mise keeps notes at each start, and carries on without

exec:
  allow:
    - match: ${MISE_DATA_DIR:-${XDG_DATA_HOME:-~/.local/share}/mise}/installs
      why: the tools that mise has installed

connect:
  quiet:
    - match: [mise-versions.jdx.dev, mise.jdx.dev]
      why: mise looks for updates unprompted

env:
  allow: ["MISE_*", XDG_CONFIG_HOME, XDG_DATA_HOME, XDG_STATE_HOME]
