#include "daemon/session/layers.h"

#include "daemon/session/undo.h"

_Static_assert(MANAGED_FILES == MANAGED_LAYERS, "each managed file has a layer");

static struct rule anew = {
	.effect = EFFECT_ASK,
	.origin = ORIGIN_SHIPPED,
	.text = "agent",
	.source = "built-in",
	.why = "this is for the agent alone, and a command has started the agent anew",
};

const struct session *session_layer_owner(const struct session *session, size_t number)
{
	if (number == VET_LAYER)
		return session_vetter(session);
	if (number == AGENT_LAYER || number == PROGRAM_LAYER)
		return session_has_agent(session) ? session : NULL;
	if (number == RELAY_LAYER)
		return session_outermost(session);
	if (number >= FIRST_MANAGED_LAYER)
		return layer_number_is_managed(number) ? session_outermost(session) :
							 session_learner(session);
	for (size_t i = 0; session && i < number / LAYER_KINDS; i++)
		session = session->parent;
	return session;
}

static bool managed_layer(const struct session *session, size_t number, uint64_t time,
			  struct layer *ret)
{
	const struct session_managed *all = &session_outermost(session)->managed;
	const struct managed_policy *managed =
		time < session->managed.since ? &all->previous : &all->latest;
	const struct managed_part *part =
		&managed->files[(number - FIRST_MANAGED_LAYER) % MANAGED_LAYERS];
	bool watches = number >= FIRST_WATCHING_LAYER;

	*ret = (struct layer){ .kind = watches ? LAYER_MONITOR : LAYER_MANAGED,
			       .policy = part->policy };
	return part->present && part->monitor == watches;
}

bool session_base_layer(const struct session *session, size_t number, uint64_t time,
			struct layer *ret)
{
	const struct session *owner =
		number < ENVELOPE_TABLES ? session_layer_owner(session, number) : NULL;
	enum layer_kind kind = number < FIRST_MANAGED_LAYER ? number % LAYER_KINDS : LAYER_OWN;

	if (number == UNDO_LAYER) {
		*ret = undo_layer();
		return true;
	}
	if (layer_number_is_managed(number))
		return managed_layer(session, number, time, ret);
	if (!owner || !owner->policies.has_layer[kind])
		return false;
	if (number == VET_LAYER) {
		*ret = (struct layer){ .kind = LAYER_VET, .policy = owner->policies.watched };
		return true;
	}
	if (number == AGENT_LAYER) {
		*ret = (struct layer){ LAYER_AGENT, .policy.rules = { &anew, .count = 1 } };
		return true;
	}
	if (number == RELAY_LAYER || number == PROGRAM_LAYER) {
		*ret = (struct layer){ .policy = number == RELAY_LAYER ? owner->policies.relayed :
									 owner->policies.programs };
		return ret->policy.rules.count;
	}
	*ret = (struct layer){ number < FIRST_MANAGED_LAYER ? kind : LAYER_LEARNING,
			       owner == session ? NULL : (char *)owner->id,
			       owner->policies.layers[kind],
			       kind == LAYER_MODE && owner->mode_is_pinned };
	/* Under --learn the learning layer has the real defaults, and the own layer allows. */
	if (ret->kind == LAYER_OWN && owner->description.learn)
		for (size_t i = 0; i < TABLE_CLASSES; i++)
			ret->policy.defaults[i] = VERDICT_ALLOW;
	return true;
}

/* A grant acts on its own session's layers. An approval acts on those around it too. */
static void layer_add_grants(struct layer *layer, const struct session *session,
			     const struct session *owner, uint64_t from)
{
	if (session != owner && session->parent)
		layer_add_grants(layer, session->parent, owner, from);
	vec_foreach(entry, &session->grants)
		if ((session == owner || entry->rule.origin == ORIGIN_ANSWER) &&
		    (!entry->deadline || entry->deadline >= from))
			layer_add_grant(layer, &entry->rule);
}

const struct layer *session_add_layer(const struct session *session, size_t number, uint64_t from,
				      struct layers *layers)
{
	const struct session *owner = session_layer_owner(session, number);
	struct layer base, *layer;

	if (!owner ||
	    !session_base_layer(session, number == AGENT_LAYER ? 0 : number, NEVER, &base) ||
	    (base.kind == LAYER_MODE && owner->mode != MODE_READ_ONLY))
		return NULL;
	layer = layers_add(layers, base.kind, base.session, &base.policy);
	layer->pinned = base.pinned;
	if (number == AGENT_LAYER || number == AGENT_LEARNING_TABLE)
		policy_view_as_agent(&layer->policy);
	layer_add_grants(layer, session, owner, from);
	return layer;
}

void session_replace_managed(struct session *session, struct managed_policy *policy,
			     const char *digest)
{
	struct session_managed *managed = &session->managed;

	/* If the kernel never got the latest, no refusal can name it. */
	if (managed->since == NEVER) {
		managed_policy_clear(&managed->latest);
	} else {
		managed_policy_clear(&managed->previous);
		managed->previous = managed->latest;
	}
	managed->latest = *policy;
	*policy = (struct managed_policy){ 0 };
	snprintf(managed->digest, sizeof(managed->digest), "%s", digest);

	managed->since = NEVER;
	sessions_foreach(inner, session->sessions)
		if (session_encloses(session, inner))
			inner->managed.since = NEVER;
}

bool session_managed_is_current(const struct session *session)
{
	const char *digest = session->sessions->managed_digest;

	return digest && streq(session_outermost(session)->managed.digest, digest);
}
