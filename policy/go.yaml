# Gives Go the workspace's cache under any base profile, as workspace-write does. It opens no proxy:
# 'cordon init' adds the one that you use.
version: 1

read:
  allow: ["${cache}"]

write:
  allow: ["${cache}"]
  quiet:
    - match: ${XDG_CONFIG_HOME:-~/.config}/go/telemetry
      why: go carries on without its counters

env:
  set:
    GOCACHE: ${cache}/go-build
    GOMODCACHE: ${cache}/go/pkg/mod
    GOPATH: ${cache}/go
