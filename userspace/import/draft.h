/* A policy as it is gathered from other tools' settings, with all that it leaves out. */
#pragma once

#include "base/json.h"
#include "config/workspace/workspace.h"
#include "rules/policy.h"

#define DRAFT_MAX_RULES 4096

/* From the widest to the strictest. */
enum draft_base {
	BASE_UNSET,
	BASE_UNRESTRICTED,
	BASE_WORKSPACE_WRITE,
	BASE_READ_ONLY,
};

enum agent_kind {
	AGENT_CLAUDE,
	AGENT_CODEX,
	AGENT_KINDS,
};

/* How a deny or an ask yields to a path that the source opens. In Cordon no allow lifts one. */
enum firmness {
	FIRM,
	/* A narrower path cuts a hole. */
	YIELDING,
	/* The rule stands for the source's default, so an equal or wider path also removes it. */
	IMPLIED,
};

/* One entry of a source file. It borrows its text. */
struct item {
	struct draft *draft;
	const char *key;
	const char *text; /* or NULL */
	enum effect effect;
	enum firmness firmness;
	/* An opening that is there only to cut a hole, and is reported if it cuts none. */
	bool reopens;
	bool for_agent;
	const char *why; /* the source's own reason, or NULL */
	unsigned int line;
};

struct place {
	const char *file;
	unsigned int line;
	char *entry; /* "KEY" or "KEY: TEXT" */
};

struct draft_rule {
	enum access_class class;
	enum effect effect;
	enum firmness firmness;
	unsigned int scope;
	char *match;
	char *pattern; /* of a path, in this workspace and home */
	struct strv except;
	char *why;
	struct place place;
	bool for_agent;
	bool removed;
	bool idle; /* an opening that should have cut a hole by now */
};

/* A variable that the session gets a stand-in for. */
struct draft_credential {
	char *name;
	const char *file;
	char *key;
	struct strv hosts; /* Each is "HOST:PORT". */
	struct strv allow;
	bool takes_all_hosts; /* It goes to each host that the policy opens. */
	bool signs;	      /* Requests are signed with it, and do not carry it. */
	bool removed;
};

struct finding {
	struct place place;
	char *message;
	/* The policy lets through something that the source stops. */
	bool loosens;
};

struct draft {
	const struct workspace *workspace;
	/* The file being read. Its name outlives the draft. */
	const char *file;
	bool is_projects; /* It lies in a project's .claude or .codex. */
	/* Openings act on the rules of the same scope: the files that one tool merges. */
	unsigned int scope;
	unsigned int scope_count;
	/* The first error, after which the draft is of no use. */
	struct diag error;

	enum draft_base base;
	bool has_default[CLASS_COUNT];
	enum verdict defaults[CLASS_COUNT];
	bool never_asks;
	bool denies_all_hosts;
	VEC(struct draft_rule) rules;
	VEC(struct draft_rule) openings;
	json_t *env_set;
	VEC(struct draft_credential) credentials;
	/* Hosts and keys are set where the settings replace the maker's own. */
	struct draft_agent {
		bool wanted;
		struct strv hosts;
		struct strv keys;
	} agents[AGENT_KINDS];
	VEC(struct finding) findings;
};

static inline bool item_restricts(const struct item *item)
{
	return item->effect == EFFECT_DENY || item->effect == EFFECT_ASK;
}

/* Adds a rule in Cordon's syntax. If Cordon would refuse it, reports that and returns false. */
bool draft_add(const struct item *item, enum access_class class, const char *match);
/* Adds a path that the source opens, for draft_settle(). */
void draft_add_opening(const struct item *item, enum access_class class, const char *match);
/* The pattern for a path rule, or NULL if it is invalid. The caller frees it. */
char *draft_pattern(const struct draft *draft, const char *match);
bool draft_pattern_covers(const char *outer, const char *inner);
bool draft_rule_covers_path(const struct draft *draft, const struct draft_rule *rule,
			    const char *path);
/* Of several settings, the strictest wins. */
void draft_set_base(struct draft *draft, enum draft_base base);
void draft_set_default(struct draft *draft, enum access_class class, enum verdict verdict);

/* Reports an entry that is left out. That is a warning if it restricts. Returns false. */
bool draft_skip(const struct item *item, const char *format, ...) _printf_(2, 3);
/* Reports an entry whose meaning changes. */
void draft_report(const struct item *item, bool loosens, const char *format, ...) _printf_(3, 4);
void draft_report_rule(struct draft *draft, const struct draft_rule *rule, bool loosens,
		       const char *format, ...) _printf_(4, 5);
/* Records an entry that makes the file invalid. Returns false. */
bool draft_fail(const struct item *item, const char *problem, const char *fix);

/* After the last file: applies the settings that act on other rules. */
void draft_settle(struct draft *draft);
void draft_clear(struct draft *draft);
