# Gives Cargo the workspace's cache under any base profile, as workspace-write does. It opens no
# registry: 'cordon init' adds the one that you use.
version: 1

read:
  allow: ["${cache}"]

write:
  allow: ["${cache}"]

env:
  set:
    CARGO_HOME: ${cache}/cargo
