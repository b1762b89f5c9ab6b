# Lets the shims of asdf run the tools that it has installed. It is added when an agent starts through
# asdf. It lets nothing be installed.
version: 1

read:
  allow:
    - match: ["${ASDF_DATA_DIR:-~/.asdf}", "${ASDF_DIR:-~/.asdf}", "${ASDF_CONFIG_FILE:-~/.asdfrc}", ~/.tool-versions]
      why: the settings and the tools of asdf

exec:
  allow:
    - match: ["${ASDF_DATA_DIR:-~/.asdf}", "${ASDF_DIR:-~/.asdf}"]
      why: the plugins of asdf, and the tools that it has installed

env:
  allow: ["ASDF_*"]
