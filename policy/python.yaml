# Gives pip, uv and Poetry the workspace's cache under any base profile, as workspace-write does. It
# opens no index: 'cordon init' adds the one that you use.
version: 1

read:
  allow: ["${cache}"]

write:
  allow: ["${cache}"]

env:
  set:
    PIP_CACHE_DIR: ${cache}/pip
    UV_CACHE_DIR: ${cache}/uv
    VIRTUALENV_OVERRIDE_APP_DATA: ${cache}/virtualenv
    XDG_CACHE_HOME: ${cache}
