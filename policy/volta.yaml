# Lets the shims of Volta run the tools that it has installed. It is added when an agent starts through
# Volta. It lets nothing be installed.
version: 1

read:
  allow:
    - match: ${VOLTA_HOME:-~/.volta}
      why: the settings and the tools of Volta

write:
  quiet:
    - match: ["${VOLTA_HOME:-~/.volta}/log", "${VOLTA_HOME:-~/.volta}/volta.lock"]
      why: Volta carries on without its log and its lock

exec:
  allow:
    - match: ["${VOLTA_HOME:-~/.volta}/bin", "${VOLTA_HOME:-~/.volta}/tools/image"]
      why: the tools that Volta has installed

env:
  allow: ["VOLTA_*"]
