#include "daemon/accounts/known.h"

static struct account_attempt *attempt_find(const struct known_accounts *known,
					    const struct account_order *order)
{
	vec_foreach(attempt, &known->attempts)
		if (attempt->order.kind == order->kind && attempt->order.id == order->id)
			return attempt;
	return NULL;
}

static bool order_is_own(const struct known_accounts *known, const struct account_order *order)
{
	return order->kind != ACCOUNT_GROUP && order->id == known->uid;
}

static bool order_is_due(const struct known_accounts *known, enum account_kind kind, uint32_t id,
			 uint64_t now, struct account_order *ret)
{
	const struct account_attempt *attempt;

	*ret = (struct account_order){ kind, id };
	attempt = attempt_find(known, ret);
	return (!attempt || attempt->holds_until <= now) &&
	       (order_is_own(known, ret) || known->lookups_spent < LOOKUPS_PER_SESSION);
}

/*
 * The C library asks for the members of each group that it gets. To list all of a user's groups can
 * take long, so only a question about that user leads to it.
 */
static bool memberships_want(const struct known_accounts *known,
			     const struct userdb_question *question, uint64_t now,
			     struct account_order *ret)
{
	const struct userdb_question own = { USERDB_USER, .has_id = true, .id = known->uid,
					     .user_name = question->user_name };

	if (!question->user_name && !question->group_name)
		return false;
	return order_is_due(known, ACCOUNT_USER, known->uid, now, ret) ||
	       (question->user_name && userdb_find(&own, &known->accounts) &&
		order_is_due(known, ACCOUNT_OWN_GROUPS, known->uid, now, ret));
}

bool known_accounts_want(const struct known_accounts *known, const struct userdb_question *question,
			 uint64_t now, struct account_order *ret)
{
	bool is_user = question->method == USERDB_USER;

	if (question->method == USERDB_MEMBERSHIPS)
		return memberships_want(known, question, now, ret);
	if (question->method == USERDB_UNKNOWN || userdb_find(question, &known->accounts))
		return false;
	if (question->has_id &&
	    order_is_due(known, is_user ? ACCOUNT_USER : ACCOUNT_GROUP, question->id, now, ret))
		return true;
	/* A name, or an id for which no lookup is left, may still be one of the user's own. */
	if (question->has_id ? known->lookups_spent < LOOKUPS_PER_SESSION :
			       !(is_user ? question->user_name : question->group_name))
		return false;
	return order_is_due(known, is_user ? ACCOUNT_USER : ACCOUNT_OWN_GROUPS, known->uid, now,
			    ret);
}

/* Leaves the account that it replaces, or a zeroed one, in the place of the new. */
static void account_put(struct known_accounts *known, struct account *account)
{
	struct account new = *account;

	vec_foreach(old, &known->accounts) {
		if (old->kind != new.kind || old->id != new.id)
			continue;
		*account = *old;
		*old = new;
		return;
	}
	vec_push(&known->accounts, new);
	*account = (struct account){ 0 };
}

void known_accounts_add(struct known_accounts *known, const struct account_order *order,
			struct account_list *found, uint64_t now)
{
	struct account_attempt *earlier = attempt_find(known, order), attempt = { *order, now };
	bool is_own = order_is_own(known, order);

	attempt.holds_until += is_own ? OWN_MISS_USEC : MISS_USEC;
	if (found->count)
		attempt.holds_until = UINT64_MAX;
	if (earlier)
		*earlier = attempt;
	else
		vec_push(&known->attempts, attempt);
	known->lookups_spent += !is_own;

	vec_foreach(account, found)
		account_put(known, account);
	account_list_clear(found);
}

void known_accounts_clear(struct known_accounts *known)
{
	account_list_clear(&known->accounts);
	vec_clear(&known->attempts);
}
