# Gives npm, pnpm, Yarn and Bun the workspace's cache under any base profile, as workspace-write
# does. It opens no registry: 'cordon init' adds the one that you use.
version: 1

read:
  allow: ["${cache}"]
  quiet:
    - match: ~/.npmrc
      why: it holds tokens, and npm carries on without it

write:
  allow: ["${cache}"]

env:
  set:
    BUN_INSTALL_CACHE_DIR: ${cache}/bun
    npm_config_cache: ${cache}/npm
    PNPM_HOME: ${cache}/pnpm-home
    XDG_CACHE_HOME: ${cache}
    YARN_GLOBAL_FOLDER: ${cache}/yarn-berry
