/* The reader of each tool's settings. Codex's files come as to_json.py gives them. */
#pragma once

#include "import/section.h"

/* path is the file's real path, or NULL. It says where the rules' relative paths start. */
void claude_read(struct draft *draft, json_t *settings, const char *path);

/* Reads keys that srt and Claude Code share. Relative denies start at the NULL-ended anchors. */
void sandbox_read(struct section *sandbox, const char *const *anchors);
void sandbox_read_runtime(struct draft *draft, json_t *settings);

void codex_read(struct draft *draft, json_t *settings);
/* Denies what Codex keeps read-only in a workspace that this mode makes writable. */
void codex_protect_workspace(const struct item *mode);
/* Reads the profile that default_permissions names. */
void codex_read_permissions(struct section *root, const char *name);
void codex_read_environment(struct section *root);
void codex_read_rules(struct draft *draft, json_t *statements);
