/* Predicts the kernel's verdict on one access, from a policy and from what this machine shows. */
#pragma once

#include "host/mounts.h"
#include "model/access.h"
#include "table/table.h"

struct judge {
	const struct policy *policy;
	struct table table;
	struct mounts mounts;
};

struct finding {
	enum verdict verdict;
	enum reason reason;
	/* The class that decided: a write also needs read, and reading a device needs write. */
	enum access_class class;
	const struct rule *rule;
	const char *fixed;	   /* If no policy has a say, this tells why. */
	const struct layer *layer; /* Only explain/judges.h sets this. */
};

/*
 * From now on no directory is opened to see whether it ignores case. In a session that could be a
 * refusal of its own, or a request.
 */
void judge_open_nothing(void);
/* Compiles the policy, which it borrows. The caller clears ret, also on failure. */
int judge_init(const struct policy *policy, struct judge *ret, struct diag *diag);
void judge_clear(struct judge *judge);
/* Fails for a malformed target. "localhost:PORT" gets the stricter verdict of its two addresses. */
int judge_access(const struct judge *judge, const struct access *access, struct finding *ret,
		 struct diag *diag);
